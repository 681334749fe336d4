"""Train a small network to tell the action and the scene of a video clip."""

import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

EPOCHS = int(os.environ.get("STEPS", 30))
BATCH, FEATURES, ACTIONS, SCENES = 8, 64, 5, 3
rng = np.random.RandomState(7)


def dense(x, units, name):
    inputs = int(x.shape[1])
    start = rng.randn(inputs, units) * np.sqrt(2.0 / inputs)
    weights = tf.Variable(start, dtype=tf.float32, name=name + "_weights")
    biases = tf.Variable(tf.zeros([units]), name=name + "_biases")
    return tf.matmul(x, weights) + biases


def inference(clips):
    net = clips
    for layer in range(5):
        net = tf.nn.relu(dense(net, 64, "fc%d" % layer))
    return dense(net, ACTIONS, "action"), dense(net, SCENES, "scene")


def train(videos):
    g = tf.Graph()
    with g.as_default():
        clips = tf.placeholder(tf.float32, [BATCH, FEATURES])
        labels = tf.placeholder(tf.int64, [BATCH, 2])
        logits, scene_logits = inference(clips)
        loss = tf.losses.sparse_softmax_cross_entropy(labels[:, 0], logits)
        loss += tf.losses.sparse_softmax_cross_entropy(labels[:, 1], scene_logits)
        opt = tf.train.AdamOptimizer(1e-3).minimize(loss)

        with tf.Session(graph=g) as sess:
            sess.run(tf.global_variables_initializer())
            for epoch in range(EPOCHS):
                for frames, tags in videos:
                    for at in range(0, len(frames), BATCH):
                        feed = {clips: frames[at : at + BATCH], labels: tags[at : at + BATCH]}
                        _, cost, action, scene = sess.run(
                            [opt, loss, tf.gather(logits, 0), tf.gather(scene_logits, 0)],
                            feed_dict=feed,
                        )
                print("epoch", epoch, "loss", cost, "first clip", action.argmax(), scene.argmax())


if __name__ == "__main__":
    train([(rng.randn(16, FEATURES), rng.randint(0, [ACTIONS, SCENES], (16, 2))) for _ in range(2)])
