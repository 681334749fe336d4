"""Helpers take the row from an attribute."""

import tensorflow.compat.v1 as tf
from harness import show


class Model:
    def nested(self):
        def read():
            return self.pair[0] * 10, self.pair[1] + 1

        self.pair = tf.train.slice_input_producer([[1, 2, 3], [4, 5, 6]], shuffle=False)
        left, right = read()
        return tf.train.batch([left, right], 2)

    def decode(self):
        return self.row[0] - self.row[1], self.row[1]

    def by_method(self):
        highs, lows = [7, 8, 9], [3, 2, 1]
        self.row = tf.train.slice_input_producer([highs, lows], shuffle=False)
        gap, low = self.decode()
        return tf.train.batch([gap, low], 2)


model = Model()
show(model.nested())
show(model.by_method())
