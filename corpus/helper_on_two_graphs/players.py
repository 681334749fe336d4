import tensorflow.compat.v1 as tf


def weight_norm(sess):
    with sess.graph.as_default():
        return sess.run(tf.global_norm(tf.trainable_variables()))


class Player(object):
    def __init__(self, name, start):
        self.name = name
        self.graph = tf.Graph()
        with self.graph.as_default():
            weights = tf.Variable([start, 2 * start])
            self.learn = tf.assign(weights, 0.8 * weights)
        self.sess = tf.Session(graph=self.graph)
        self.sess.run(weights.initializer)

    def play(self):
        self.sess.run(self.learn)
        return weight_norm(self.sess)
