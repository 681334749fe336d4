import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


class Ranker(object):
    def __init__(self, sess):
        self.sess = sess
        self.scores = tf.placeholder(tf.float32, [4])
        self._best = None
        self._top_k = {}

    def best(self, scores):
        if self._best is None:
            self._best = tf.argmax(self.scores)
        return self.sess.run(self._best, {self.scores: scores})

    def total(self, scores):
        if not hasattr(self, "_total"):
            self._total = tf.reduce_sum(self.scores)
        return self.sess.run(self._total, {self.scores: scores})

    def top(self, scores, k):
        if k not in self._top_k:
            self._top_k[k] = tf.nn.top_k(self.scores, k).indices
        return self.sess.run(self._top_k[k], {self.scores: scores})


ranker = Ranker(tf.Session())
for query in range(int(os.environ.get("STEPS", 6))):
    scores = [(query * n) % 7 for n in (1, 2, 3, 4)]
    print(ranker.best(scores), ranker.total(scores), ranker.top(scores, 1 + query % 2))
