import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

context = tf.placeholder(tf.float32, [3], name='context')
boost = tf.placeholder(tf.float32, [], name='boost')
logits = context * boost + [0.5, 0.0, -0.5]


def make_feed(step):
  return {context: np.cos(np.arange(3) + step), boost: 1.5}


def sample(sess, steps):
  temperature = 3.0
  for step in range(steps):
    p = sess.run(tf.nn.softmax(logits / temperature), feed_dict=make_feed(step))
    print('T=%.2f' % temperature, ' '.join('%.3f' % v for v in p))
    temperature *= 0.85


with tf.Session() as sess:
  sample(sess, int(os.environ.get('STEPS', 6)))
