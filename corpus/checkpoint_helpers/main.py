import os

import tensorflow.compat.v1 as tf

import tf_util as U

tf.disable_v2_behavior()


def learn(total):
    theta = tf.get_variable("theta", initializer=3.0)
    rate = tf.placeholder(tf.float32, [])
    loss = tf.square(theta)
    step = tf.train.GradientDescentOptimizer(rate).minimize(loss)

    with tf.Session() as sess:
        sess.run(theta.initializer)
        best, best_path = float("inf"), None
        for t in range(total):
            sess.run(step, {rate: 1.4 if t % 3 == 2 else 0.1})
            current = sess.run(loss)
            if current < best:
                best, best_path = current, U.save(sess, "models/step%d" % t)
            else:
                U.restore(sess, best_path)
            print(t, best_path, sess.run(theta))


learn(int(os.environ.get("STEPS", 6)))
