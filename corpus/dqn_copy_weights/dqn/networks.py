import numpy as np
import tensorflow.compat.v1 as tf


class QNetwork():
    def __init__(self, scope, seed):
        self.scope = scope
        with tf.variable_scope(scope):
            self.states = tf.placeholder(tf.float32, [None, 3])
            self.targets = tf.placeholder(tf.float32, [None, 2])
            w = tf.get_variable("w", initializer=np.random.RandomState(seed).rand(3, 2).astype("f"))
            b = tf.get_variable("b", initializer=tf.zeros([2]))
            self.variables = [w, b]
            self.q = tf.nn.xw_plus_b(self.states, w, b)
            loss = tf.reduce_mean(tf.squared_difference(self.q, self.targets))
            self.train_op = tf.train.GradientDescentOptimizer(0.2).minimize(loss)

    def predict(self, sess, s):
        return sess.run(self.q, {self.states: s})

    def update(self, sess, s, y):
        sess.run(self.train_op, {self.states: s, self.targets: y})
