import numpy as np
import tensorflow.compat.v1 as tf


class MeanModel(object):
    def __init__(self):
        self.graph = tf.Graph()
        with self.graph.as_default():
            self._build()
        self.sess = tf.Session(graph=self.graph)
        self.sess.run(self.mean.initializer)

    def _build(self):
        self.x = tf.placeholder(tf.float32, [None])
        self.mean = tf.Variable(0.0)
        self.update = self.mean.assign_add(0.5 * tf.reduce_mean(self.x - self.mean))
        self.error = tf.reduce_mean(tf.abs(self.x - self.mean))

    def fit_and_score(self, train, test):
        for _ in range(3):
            self.sess.run(self.update, {self.x: train})
        return self.sess.run(self.error, {self.x: test})


def cross_validate(data, folds):
    parts = np.array_split(data, folds)
    for k, test in enumerate(parts):
        model = MeanModel()
        yield model.fit_and_score(np.concatenate(parts[:k] + parts[k + 1:]), test)
        model.sess.close()
