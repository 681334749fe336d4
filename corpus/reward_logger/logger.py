import tensorflow.compat.v1 as tf


class Logger:
	def __init__(self, sess, log_dir):
		self.sess = sess
		self.writer = tf.summary.FileWriter(log_dir)

	def scalar(self, tag, value, step):
		summary = self.sess.run(tf.summary.scalar(tag, value))
		self.writer.add_summary(summary, step)

	def close(self):
		self.writer.close()
