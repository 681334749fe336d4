import os
import tensorflow.compat.v1 as tf
tf.disable_v2_behavior()


def run_trial(rate):
	w = tf.get_variable('w', initializer=5.0)
	loss = tf.square(w)
	step = tf.train.GradientDescentOptimizer(rate).minimize(loss)
	with tf.Session() as sess:
		sess.run(tf.global_variables_initializer())
		for _ in range(3):
			sess.run(step)
		return sess.run(loss)


for trial in range(int(os.environ.get('STEPS', 6)) // 3):
	tf.reset_default_graph()
	rate = 0.1 * (trial + 1)
	print('rate %.1f -> %.5f' % (rate, run_trial(rate)))
