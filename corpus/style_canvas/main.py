import os
import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

NUM_FRAMES = int(os.environ.get('STEPS', 6))
SHAPE = (1, 4, 4, 3)


def build_net():
  net = {}
  net['input'] = tf.Variable(np.zeros(SHAPE, dtype=np.float32))
  net['pool1'] = tf.nn.avg_pool(net['input'], [1, 2, 2, 1], [1, 2, 2, 1], 'SAME')
  return net


def read_frame(index):
  return np.random.RandomState(index).uniform(0, 255, SHAPE)


def stylize():
  with tf.Session() as sess:
    net = build_net()
    loss = tf.reduce_mean(tf.square(net['pool1'] - 128.))
    train = tf.train.GradientDescentOptimizer(2.).minimize(loss)
    for frame in range(1, NUM_FRAMES + 1):
      content = read_frame(frame)
      # start from the content image
      start = net['input'].assign(content)
      sess.run(start)
      for _ in range(3):
        sess.run(train)
      print('frame %04d loss %.3f' % (frame, sess.run(loss)))


stylize()
