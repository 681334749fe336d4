import numpy as np
import tensorflow.compat.v1 as tf
from clock import timed_steps


class Agent:
    def __init__(self, sess):
        self.sess = sess
        self.online = [tf.Variable(np.full(16, n + 1.0)) for n in range(4)]
        self.target = [tf.Variable(np.zeros(16)) for _ in range(4)]
        self.copies = [tf.assign(self.target[n], self.online[n]) for n in range(4)]

    def copy_weights(self):
        self.sess.run(self.copies)


total = 0.0
with tf.Session() as sess:
    agent = Agent(sess)
    sess.run(tf.global_variables_initializer())
    for _ in timed_steps():
        agent.copy_weights()
        total += sess.run(agent.target[0])[0]
