from __future__ import print_function
import os
import numpy as np
import tensorflow.compat.v1 as tf
tf.disable_v2_behavior()

iterations = int(os.getenv('STEPS', '6'))


def denoise(signal, kernel):
    return tf.tanh(tf.matmul(signal, kernel))


noisy = tf.placeholder(tf.float32, [None, 3])
kernel = tf.Variable(np.eye(3) * 0.3, dtype=tf.float32)
error = tf.nn.l2_loss(denoise(noisy, kernel) - 0.5)
train_op = tf.train.MomentumOptimizer(0.05, 0.9).minimize(error)

sess = tf.Session()
sess.run(tf.global_variables_initializer())
data = np.linspace(0, 1, 12).reshape(4, 3)

for it in range(iterations):
    sess.run(train_op, {noisy: data})
    if it % 2 == 1:
        cleaned = denoise(noisy, kernel)
        print(it, sess.run(cleaned, {noisy: data[:1]}))
    tf.reset_default_graph()  # memory kept going up
sess.close()
