import tensorflow.compat.v1 as tf
from harness import show


class Loader:
    def __init__(self, values):
        (row,) = tf.train.slice_input_producer([tf.constant(values)], shuffle=False)
        self.value = row * 10
        self.negated = -row

    def take(self, count):
        return tf.train.batch([self.value], count)


single = Loader([6.0, 7.0])
show([Loader([1.0, 2.0, 3.0]).take(2), single.value, single.negated])
