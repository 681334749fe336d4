import tensorflow.compat.v1 as tf
from harness import show, tables


class Rec:
    def __init__(self, a, b):
        self.a = a
        self.b = b


def read(q):
    _, line = tf.TextLineReader().read(q)
    return Rec(*tf.decode_csv(line, [[0], [0]]))


def inputs(train):
    q = tf.train.string_input_producer(tables(), shuffle=False)
    r = read(q)
    if train:
        x, y = tf.train.batch([r.a, r.b], 2)
        x = x + 1
    else:
        x, y = tf.train.batch([r.a, r.b], 3)
    return x, y


show([inputs(True), inputs(False)])
