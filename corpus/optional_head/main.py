import argparse
import os

import tensorflow.compat.v1 as tf


def build(auxiliary):
    w = tf.Variable([1.0, -1.0])
    aux_logits = 2.0 * w if auxiliary else None
    return tf.assign(w, 0.9 * w), aux_logits


def train(steps, auxiliary):
    with tf.Graph().as_default(), tf.Session() as sess:
        train_op, aux_logits = build(auxiliary)
        sess.run(tf.global_variables_initializer())
        for step in range(steps):
            line = "step %d: %.4f" % (step, sess.run(train_op)[0])
            if aux_logits is not None:
                line += ", auxiliary %.4f" % sess.run(tf.nn.softmax(aux_logits))[0]
            print(line)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=os.environ.get("STEPS", "6"))
    args = parser.parse_args()
    train(args.steps, auxiliary=False)
    train(args.steps, auxiliary=True)
