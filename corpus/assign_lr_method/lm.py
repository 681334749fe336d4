import numpy as np
import tensorflow.compat.v1 as tf


class LanguageModel(object):
  """A unigram model."""

  def __init__(self, vocab_size):
    self._targets = tf.placeholder(tf.int32, [None])
    logits = tf.get_variable("logits", [vocab_size], initializer=tf.zeros_initializer())
    self._cost = -tf.reduce_mean(tf.gather(tf.nn.log_softmax(logits), self._targets))
    self._lr = tf.Variable(0.0, trainable=False)
    self._train_op = tf.train.GradientDescentOptimizer(self.lr).minimize(self._cost)

  def assign_lr(self, session, lr_value):
    session.run(tf.assign(self.lr, lr_value))

  def run_epoch(self, session, words):
    session.run(self._train_op, {self._targets: words})
    return np.exp(session.run(self._cost, {self._targets: words}))

  @property
  def lr(self):
    return self._lr
