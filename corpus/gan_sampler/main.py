import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

n_iter = int(os.environ.get('STEPS', 6))


def generator(z, reuse=False):
    with tf.variable_scope('generator', reuse=reuse):
        w = tf.get_variable('w', [2, 3], initializer=tf.constant_initializer(0.2))
        b = tf.get_variable('b', [3], initializer=tf.zeros_initializer())
        return tf.nn.tanh(tf.matmul(z, w) + b)


Z = tf.placeholder(tf.float32, [None, 2])
G = generator(Z)
G_loss = tf.reduce_mean(tf.square(G - [0.9, -0.3, 0.1]))
G_solver = tf.train.AdamOptimizer(0.05).minimize(G_loss)

rng = np.random.RandomState(9)
sess = tf.Session()
sess.run(tf.global_variables_initializer())

for it in range(n_iter):
    sess.run(G_solver, feed_dict={Z: rng.randn(8, 2)})
    if it % 2 == 0:
        samples = sess.run(generator(Z, reuse=True), feed_dict={Z: np.ones((1, 2))})
        print('Iter: {}'.format(it), samples)
