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

    def stacked(self):
        def read():
            return tf.reduce_sum(self.queue) * tf.size(self.queue)

        self.queue = tf.train.slice_input_producer([[1, 2, 3], [4, 5, 6]], shuffle=False)
        return tf.train.batch([read()], 2)

    def inline(self):
        values = [3, 1, 2]
        self.queue = tf.train.slice_input_producer([values], shuffle=False)
        square = self.queue[0] * self.queue[0]
        return tf.train.batch([square], 2)

    def scaled(self, factor):
        return self.lone[0] * factor

    def with_argument(self, is_wide):
        values = [5, 6, 7]
        self.lone = tf.train.slice_input_producer([values], shuffle=False)
        value = self.scaled(3)
        if is_wide:
            value = tf.train.batch([value], self.width)
        return tf.train.batch([value], 2)


model = Model()
model.width = 3
show([model.stacked(), model.inline(), model.with_argument(True)])
show(model.nested())
show(model.by_method())
