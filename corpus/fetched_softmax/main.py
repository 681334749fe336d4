import os
import numpy as np
import tensorflow.compat.v1 as tf
tf.disable_v2_behavior()

num_batches = int(os.environ.get("STEPS", 6))
batch_size = 2

features = tf.placeholder(tf.float32, shape=(batch_size, 3))
net = tf.matmul(features, tf.constant([[1., 0., -1.], [.5, 2., 0.], [0., -1., 1.]]))

rng = np.random.RandomState(21)
with tf.Session() as sess:
    for b in range(num_batches):
        out = sess.run(net, feed_dict={features: rng.randn(batch_size, 3)})
        probs = sess.run(tf.nn.softmax(out))
        classes = sess.run(tf.argmax(out, axis=1))
        print("batch", b, classes, np.round(probs.max(axis=1), 4))
