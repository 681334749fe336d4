import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


def parse(number):
  return tf.cast(number, tf.float32) + 2.0


def newton_sqrt(square):
  def body(i, guess):
    return i + 1, 0.5 * (guess + square / guess)
  return tf.while_loop(lambda i, _: i < 4, body, [0, square])[1]


count = tf.placeholder(tf.int64, [])
iterator = tf.data.make_initializable_iterator(tf.data.Dataset.range(count).map(parse))
root = newton_sqrt(iterator.get_next())

with tf.Session() as sess:
  for epoch in range(int(os.environ.get('STEPS', 6))):
    sess.run(iterator.initializer, {count: 1 + epoch % 3})
    try:
      while True:
        print(epoch, '%.4f' % sess.run(root))
    except tf.errors.OutOfRangeError:
      continue
