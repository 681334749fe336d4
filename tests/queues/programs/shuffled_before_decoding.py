"""Shuffles that follow the decoding: by a helper, under a test, and of whole files."""

import sys

import tensorflow.compat.v1 as tf
from harness import show_rows, tables


def load(files, scale=1):
    names = tf.train.string_input_producer(files, num_epochs=1, shuffle=False)
    _, line = tf.TextLineReader().read(names)
    number, square = tf.decode_csv(line, [[0], [0]])
    return number * scale, square


def inputs(mixes, room):
    number, square = load(tables(), 3)
    number = number + 1
    if mixes:
        numbers, squares = tf.train.shuffle_batch([number, square], 5, room, 2)
    else:
        numbers, squares = tf.train.batch([number, square], 5)
    return numbers, squares


def sizes():
    names = tf.train.string_input_producer(tables(), num_epochs=2, shuffle=False)
    _, contents = tf.WholeFileReader().read(names)
    size = tf.strings.length(contents)
    return tf.train.shuffle_batch([size], 2, 30, 1)


def seeded():
    left, right = tf.train.slice_input_producer([[1, 2], [3, 4]], num_epochs=2, seed=7)
    return tf.train.batch([left, right], 2)


with tf.Graph().as_default():
    numbers, squares = inputs("--eval" not in sys.argv, 20)
    show_rows(numbers, squares)
with tf.Graph().as_default():
    show_rows(sizes())
with tf.Graph().as_default():
    lefts, rights = seeded()
    show_rows(lefts, rights)
