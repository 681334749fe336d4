import tensorflow.compat.v1 as tf
from harness import show, tables


class Feed:
    def __init__(self, paths, size):
        self.__offset = 10
        self.size = size
        self.names = tf.train.string_input_producer(paths, shuffle=False)
        self.reader = tf.TextLineReader()
        self._read()
        self._batch()

    def _read(self):
        _, line = self.reader.read(self.names)
        self.number, self.square = tf.decode_csv(line, [[0], [0]])
        self.number += self.__offset

    def _batch(self):
        self.batches = tf.train.batch([self.number, self.square], self.size)


show(Feed(tables(), 3).batches)
