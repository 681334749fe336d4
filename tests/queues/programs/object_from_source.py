import tensorflow.compat.v1 as tf
from harness import show, tables


class Example:
    pass


def read_example(paths):
    example = Example()
    names = tf.train.string_input_producer(paths, shuffle=False)
    _, line = tf.TextLineReader().read(names)
    example.number, example.square = tf.decode_csv(line, [[0], [0]])
    example.size = 3
    return example


example = read_example(tables())
show(tf.train.batch([example.number * 2, example.square], example.size))
