import os
import tensorflow as tf

v1 = tf.compat.v1
v1.disable_eager_execution()

limit = int(os.environ.get('STEPS', 6))

xs = tf.constant([0., 1., 2., 3.])
ys = tf.constant([1., 3., 5., 7.])
theta = v1.Variable([0., 0.])
loss = tf.reduce_mean((theta[0] * xs + theta[1] - ys) ** 2)
descend = v1.train.GradientDescentOptimizer(.05).minimize(loss)

session = v1.Session()
session.run(theta.initializer)
n = 0
while True:
	session.run(descend)
	n += 1
	slope = session.run(theta[0])
	offset = session.run(theta[1])
	print('y = %.4f x + %.4f' % (slope, offset))
	print('score', session.run(-loss), 'percent', session.run(loss * 100))
	if n >= limit:
		break
