import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()

LABELS = ("negative", "positive")


class Predictor(object):
    """Averages word vectors and classifies the result."""

    def __init__(self, vocab_size):
        self.vocab_size = vocab_size
        self.graph = tf.Graph()
        with self.graph.as_default():
            self.tokens = tf.placeholder(tf.int32, [None], name="tokens")
            table = tf.Variable(np.random.RandomState(5).randn(vocab_size, 2), dtype=tf.float32)
            self.logits = tf.reduce_mean(tf.nn.embedding_lookup(table, self.tokens), axis=0)
            init = tf.global_variables_initializer()
        self.sess = tf.Session(graph=self.graph)
        self.sess.run(init)

    def encode(self, text):
        return [sum(map(ord, word)) % self.vocab_size for word in text.split()]

    def predict(self, text):
        probs = tf.nn.softmax(self.logits)
        best = tf.argmax(probs)
        p, index = self.sess.run([probs, best], {self.tokens: self.encode(text)})
        return LABELS[index], p[index]
