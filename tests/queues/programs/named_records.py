import collections

import tensorflow.compat.v1 as tf
from harness import show, tables

Pair = collections.namedtuple("Pair", "number square")


def read_pair(reader, names, offset=0):
    _, line = reader.read(names)
    number, square = tf.decode_csv(line, [[0], [0]])
    return Pair(number + offset, square=square)


def pairs(paths):
    names = tf.train.string_input_producer(paths, shuffle=False)
    _, line = tf.TextLineReader().read(names)
    number, square = tf.decode_csv(line, [[0], [0]])
    return Pair(number=number, square=square)


names = tf.train.string_input_producer(tables(), shuffle=False)
first = read_pair(tf.TextLineReader(), names=names, offset=2)
second = pairs(tables())
show([tf.train.batch([first.number, first.square], 3), tf.train.batch([second.square], 2)])
