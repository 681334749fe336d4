import os

import numpy as np
import tensorflow.compat.v1 as tf

from model import model_test, model_train

tf.disable_v2_behavior()

flags = tf.app.flags
flags.DEFINE_integer('max_steps', int(os.environ.get('STEPS', 6)), 'Number of batches to run.')
flags.DEFINE_integer('depth', 2, 'Number of residual layers.')
flags.DEFINE_float('base_lr', 0.05, 'Initial learning rate.')
FLAGS = flags.FLAGS


def main(_):
  rng = np.random.RandomState(1)
  low = tf.placeholder(tf.float32, [None, 6, 6, 1])
  high = tf.placeholder(tf.float32, [None, 6, 6, 1])
  test_input = tf.placeholder(tf.float32, [1, 8, 8, 1])

  restored, weights = model_train(low, FLAGS)
  loss = tf.reduce_mean(tf.squared_difference(restored, high))
  global_step = tf.Variable(0, trainable=False)
  lr = tf.train.exponential_decay(FLAGS.base_lr, global_step, 3, 0.5, staircase=True)
  opt = tf.train.GradientDescentOptimizer(lr).minimize(loss, global_step=global_step)

  sess = tf.Session()
  sess.run(tf.global_variables_initializer())
  sample = rng.rand(1, 8, 8, 1)
  for i in range(FLAGS.max_steps):
    truth = rng.rand(2, 6, 6, 1)
    _, l, rate = sess.run([opt, loss, lr], feed_dict={low: truth * 0.7, high: truth})
    global_step += 1
    print('[step %d] loss %.5f lr %.4f' % (i, l, rate))

    if i % 2 == 0:
      # see how it does on a whole picture
      out = model_test(test_input, weights, FLAGS)
      picture = sess.run(out, feed_dict={test_input: sample})
      print('  brightness %.5f' % picture.mean())


if __name__ == '__main__':
  tf.app.run()
