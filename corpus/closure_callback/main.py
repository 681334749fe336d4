import os

import tensorflow.compat.v1 as tf

import loop

tf.disable_v2_behavior()


def run_experiment(steps):
    position = tf.Variable([2.0, -1.5], name="position")
    energy = tf.reduce_sum(tf.square(position)) + tf.reduce_prod(position)
    update = tf.train.GradientDescentOptimizer(0.1).minimize(energy)
    history = []

    with tf.Session() as sess:
        sess.run(position.initializer)

        def record(step):
            slope = tf.gradients(energy, position)[0]
            history.append((step, sess.run(slope)))

        loop.run(sess, update, steps, callback=record)
    return history


for step, slope in run_experiment(int(os.environ.get("STEPS", 6))):
    print(step, slope)
