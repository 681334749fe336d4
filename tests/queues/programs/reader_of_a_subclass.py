import sys

import tensorflow.compat.v1 as tf
from harness import show, tables

BINARY = "--binary" in sys.argv


class Records:
    def reader(self):
        return tf.TFRecordReader()


class Lines(Records):
    def reader(self):
        return tf.TextLineReader(skip_header_lines=1)


def batches(source):
    names = tf.train.string_input_producer(tables(), shuffle=False)
    reader = source.reader()
    _, record = reader.read(names)
    return tf.train.batch([record], 2)


def chosen_by_class():
    reader_class = tf.TFRecordReader if BINARY else tf.TextLineReader
    _, record = reader_class().read(tf.train.string_input_producer(tables(), shuffle=False))
    return tf.train.batch([record], 3)


show([batches(Records() if BINARY else Lines()), chosen_by_class()])
