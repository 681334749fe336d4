import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

TAU = 0.1      # soft replacement
MAX_EP_STEPS = int(os.environ.get('STEPS', 6))


class Actor(object):
    def __init__(self, sess):
        self.sess = sess
        self.s = tf.placeholder(tf.float32, [None, 2], 's')
        self.a = self._build_net('eval_net', 0.3)
        self.a_ = self._build_net('target_net', -0.1)
        self.e_params = tf.get_collection(tf.GraphKeys.GLOBAL_VARIABLES, scope='eval_net')
        self.t_params = tf.get_collection(tf.GraphKeys.GLOBAL_VARIABLES, scope='target_net')
        self.train_op = tf.train.GradientDescentOptimizer(0.1).minimize(-tf.reduce_mean(self.a))

    def _build_net(self, scope, start):
        with tf.variable_scope(scope):
            w = tf.get_variable('w', [2, 1], initializer=tf.constant_initializer(start))
            b = tf.get_variable('b', [1], initializer=tf.constant_initializer(start))
            return tf.tanh(tf.matmul(self.s, w) + b)

    def learn(self, s):
        self.sess.run(self.train_op, {self.s: s})
        self.sess.run([tf.assign(t, (1 - TAU) * t + TAU * e)
                       for t, e in zip(self.t_params, self.e_params)])


sess = tf.Session()
actor = Actor(sess)
sess.run(tf.global_variables_initializer())

for j in range(MAX_EP_STEPS):
    state = [[0.1 * j, 1.]]
    actor.learn(state)
    print('step %i | eval %.5f | target %.5f' % (
        j, sess.run(actor.a, {actor.s: state})[0, 0], sess.run(actor.a_, {actor.s: state})[0, 0]))
