import os

import tensorflow.compat.v1 as tf

from hooks import WarmupHook

flags = tf.app.flags
flags.DEFINE_integer('train_steps', int(os.environ.get('STEPS', 6)), 'Steps to train for.')
flags.DEFINE_float('peak_rate', 0.2, 'The learning rate after the warm-up.')
FLAGS = flags.FLAGS


def main(_):
  rate = tf.Variable(0.0, trainable=False, name='rate')
  w = tf.Variable(4.0)
  train_op = tf.train.GradientDescentOptimizer(rate).minimize(
      tf.square(w), global_step=tf.train.get_or_create_global_step())
  with tf.control_dependencies([train_op]):
    new_w = w.read_value()

  hooks = [WarmupHook(rate, FLAGS.peak_rate, warmup_steps=8)]
  with tf.train.MonitoredSession(hooks=hooks) as sess:
    for _ in range(FLAGS.train_steps):
      print('w = %.5f' % sess.run(new_w))


if __name__ == '__main__':
  tf.disable_eager_execution()
  tf.app.run()
