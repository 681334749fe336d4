import numpy as np
import tensorflow.compat.v1 as tf


def pull(sess):
    return sess.run(tf.trainable_variables())


def push(sess, values):
    for variable, value in zip(tf.trainable_variables(), values):
        sess.run(tf.assign(variable, value))


def average(updates):
    return [np.mean(layer, axis=0) for layer in zip(*updates)]
