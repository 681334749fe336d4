import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

tf.flags.DEFINE_string('logdir', 'logs', 'Where the summaries go.')
tf.flags.DEFINE_integer('steps', int(os.environ.get('STEPS', 6)), 'Training steps.')
FLAGS = tf.flags.FLAGS


def main(argv=None):
  y = tf.placeholder(tf.float32, [None])
  level = tf.Variable(0.)
  loss = tf.reduce_mean(tf.square(y - level))
  _, track_error = tf.metrics.mean(tf.abs(y - level))
  train_op = tf.train.GradientDescentOptimizer(.2).minimize(loss)
  tf.summary.scalar('loss', loss)
  tf.summary.scalar('level', level)

  with tf.Session() as sess:
    writer = tf.summary.FileWriter(FLAGS.logdir)
    sess.run(tf.global_variables_initializer())
    for step in range(FLAGS.steps):
      sess.run(tf.local_variables_initializer())
      batch = {y: np.arange(4) + step % 2}
      sess.run(train_op, batch)
      merged = tf.summary.merge_all()
      writer.add_summary(sess.run(merged, batch), step)
      print('step %d error %.4f' % (step, sess.run(track_error, batch)))
    writer.close()


if __name__ == '__main__':
  tf.app.run(main)
