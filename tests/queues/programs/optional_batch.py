import numpy as np
import tensorflow.compat.v1 as tf
from harness import show, tables


def inputs(batch_size=None):
    names = tf.train.string_input_producer(tables(), shuffle=False)
    number, square = tf.decode_csv(tf.TextLineReader().read(names)[1], [[0], [0]])
    if batch_size is None:
        number = tf.expand_dims(number, 0)
    else:
        number, square = tf.train.batch([number, square], batch_size)
    return number + 1, square


def early(batch_size):
    (number,) = tf.train.slice_input_producer([np.arange(5)], shuffle=False)
    double = number * 2
    if batch_size:
        return tf.train.batch([number, double], batch_size)
    return [number, double]


def without_else(batch_size):
    number = tf.train.range_input_producer(4, shuffle=False).dequeue()
    if batch_size > 1:
        number = tf.train.batch([number], batch_size)
    return number


show([inputs(), inputs(3), early(0), early(2), without_else(1), without_else(2)])
