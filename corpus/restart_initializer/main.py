import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

RESTARTS = int(os.environ.get("STEPS", 6))

rate = tf.placeholder(tf.float32, [])
point = tf.Variable([1.5, -1.0])
height = tf.reduce_sum(point ** 4 - 2 * point ** 2)
climb_down = tf.train.MomentumOptimizer(rate, 0.5).minimize(height)

results = {}
with tf.Session() as sess:
    for lr in np.logspace(-3, -1, RESTARTS):
        sess.run(tf.global_variables_initializer())  # every rate starts from the same point
        for _ in range(4):
            sess.run(climb_down, {rate: lr})
        results[lr] = sess.run(height)

for lr, value in sorted(results.items()):
    print("%.4f -> %.5f" % (lr, value))
