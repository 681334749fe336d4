import os

import numpy as np
import tensorflow.compat.v1 as tf


def evaluate(sess, labels, predictions, feeds):
  accuracy, update = tf.metrics.accuracy(labels, predictions)
  sess.run(tf.local_variables_initializer())
  for feed in feeds:
    sess.run(update, feed)
  return sess.run(accuracy)


def main():
  labels = tf.placeholder(tf.bool, [None])
  scores = tf.placeholder(tf.float32, [None])
  predictions = scores > 0.5
  rng = np.random.RandomState(4)
  with tf.Session() as sess:
    for epoch in range(int(os.environ.get("STEPS", 6))):
      feeds = [{labels: rng.rand(5) > 0.5, scores: rng.rand(5)} for _ in range(2)]
      print("epoch %d accuracy %.2f" % (epoch, evaluate(sess, labels, predictions, feeds)))


if __name__ == "__main__":
  with tf.Graph().as_default():
    main()
