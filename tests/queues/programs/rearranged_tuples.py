import tensorflow.compat.v1 as tf
from harness import show, tables


def read_pair(paths):
    _, line = tf.TextLineReader().read(tf.train.string_input_producer(paths, shuffle=False))
    number, square = tf.decode_csv(line, [[0], [0]])
    return number, tf.fill([2], square)


def returned():
    number, square = read_pair(tables())
    other, other_square = read_pair(tables()[::-1])
    return tf.train.batch([square, other, number, other_square], 3)


def unpacked():
    number, square = read_pair(tables())
    squares, numbers = tf.train.batch([square, number], 2)
    return squares, numbers


show([returned(), unpacked()])
