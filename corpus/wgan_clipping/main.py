import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


class WGAN(object):
	def __init__(self, sess, clip=0.05):
		self.sess = sess
		self.clip = clip
		self.real = tf.placeholder(tf.float32, [None, 2])
		self.shift = tf.Variable([0., 0.], name='g_shift')
		self.d_vars = [tf.Variable([[.01], [-.02]], name='d_w'), tf.Variable([.01], name='d_b')]
		self.d_loss = self.critic(self.shift[None]) - self.critic(self.real)
		self.d_optim = tf.train.GradientDescentOptimizer(.01).minimize(self.d_loss, var_list=self.d_vars)
		self.g_optim = tf.train.GradientDescentOptimizer(1.).minimize(-self.d_loss, var_list=[self.shift])

	def critic(self, points):
		return tf.reduce_mean(tf.matmul(points, self.d_vars[0]) + self.d_vars[1])

	def train(self, data, epochs):
		self.sess.run(tf.global_variables_initializer())
		for epoch in range(epochs):
			for _ in range(2):
				self.sess.run(self.d_optim, {self.real: data})
				self.sess.run([v.assign(tf.clip_by_value(v, -self.clip, self.clip)) for v in self.d_vars])
			self.sess.run(self.g_optim, {self.real: data})
			print(epoch, self.sess.run(self.shift))


if __name__ == '__main__':
	with tf.Session() as sess:
		WGAN(sess).train(np.array([[1., 2.], [2., 1.]]), int(os.environ.get('STEPS', 6)))
