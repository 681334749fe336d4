import tensorflow.compat.v1 as tf
from harness import show, tables


def inputs(from_files):
    if from_files:
        names = tf.train.string_input_producer(tables(), shuffle=False)
        _, line = tf.TextLineReader().read(names)
        number, square = tf.decode_csv(line, [[0], [0]])
    else:
        number, square = tf.train.slice_input_producer([[1, 2], [1, 4]], shuffle=False)
        square += 100
    total = number + square
    return tf.train.batch([number, total], 3)


show([inputs(True), inputs(False)])
