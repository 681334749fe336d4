import os

import tensorflow.compat.v1 as tf
from harness import show, tables


class Source:
    def example(self, names):
        raise NotImplementedError


class Numbers(Source):
    def example(self, names):
        _, line = tf.TextLineReader().read(names)
        return tf.decode_csv(line, [[0], [0]])[:1]


class Squares(Source):
    def __init__(self, scale):
        self.scale = scale

    def example(self, names):
        _, line = tf.TextLineReader(skip_header_lines=1).read(names)
        return [self.scale * tf.decode_csv(line, [[0], [0]])[1]]


def batches(source, copies):
    names = tf.train.string_input_producer(tables(), shuffle=False)
    return tf.train.batch_join([source.example(names) for _ in range(copies)], 3)


show(batches(Numbers() if os.environ.get("NUMBERS") else Squares(2), 1))
