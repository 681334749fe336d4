import os

import numpy as np
import tensorflow.compat.v1 as tf

from fed_utils import average, pull, push

tf.disable_v2_behavior()

x = tf.placeholder(tf.float32, [None, 2])
y = tf.placeholder(tf.float32, [None, 1])
slope = tf.Variable(tf.zeros([2, 1]))
intercept = tf.Variable(0.0)
loss = tf.reduce_mean(tf.square(tf.matmul(x, slope) + intercept - y))
local_step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)

rng = np.random.RandomState(2)
clients = [{x: a, y: a.dot([[1.0], [-2.0]]) + 1} for a in rng.randn(2, 6, 2)]

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    server = pull(sess)
    for rnd in range(int(os.environ.get("STEPS", 6))):
        updates = []
        for data in clients:
            push(sess, server)
            sess.run(local_step, data)
            updates.append(pull(sess))
        server = average(updates)
        print(f"round {rnd}: slope {server[0].ravel()}, intercept {server[1]:.4f}")
