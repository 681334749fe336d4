import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

codes = tf.placeholder(tf.float32, [None, 4])
encoder = tf.Variable(np.eye(4, 2), dtype=tf.float32)
rebuilt = tf.matmul(tf.matmul(codes, encoder), encoder, transpose_b=True)
cost = tf.reduce_mean(tf.square(rebuilt - codes))
optimizer = tf.train.GradientDescentOptimizer(0.3).minimize(cost)

data = np.random.RandomState(12).rand(5, 4)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for i in range(int(os.environ.get('STEPS', 6))):
        batch = data + 0.01 * i
        tf.reshape(batch, [-1, 2, 2])
        _, c = sess.run([optimizer, cost], feed_dict={codes: batch})
        worst = tf.reduce_max(tf.abs(rebuilt - codes))
        # print(sess.run(worst, feed_dict={codes: batch}))
        print('cost', c)
