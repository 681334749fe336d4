import tensorflow.compat.v1 as tf


class Network(object):
    def __init__(self):
        self.depth = 0
        self.output = tf.constant(1.0)

    def add_block(self):
        self.depth += 1
        gain = tf.get_variable("gain%d" % self.depth, initializer=1.0 + self.depth)
        self.output = gain * self.output
