import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

signal = tf.Variable(1.0)
advance = tf.assign_add(signal, 1.0)
smoothed = tf.constant(0.0)

with tf.Session() as sess:
    sess.run(signal.initializer)
    for tick in range(int(os.environ.get("STEPS", 6))):
        sess.run(advance)
        smoothed = 0.9 * smoothed + 0.1 * signal
        print(tick, "%.5f" % sess.run(smoothed))
