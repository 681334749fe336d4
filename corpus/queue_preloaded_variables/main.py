import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get('STEPS', 6))
data = np.arange(14, dtype='float32').reshape(7, 2)

with tf.name_scope('input'):
  rows_initializer = tf.placeholder(tf.float32, data.shape)
  input_rows = tf.Variable(rows_initializer, trainable=False, collections=[])
  input_labels = tf.constant(np.arange(7))
  row, label = tf.train.slice_input_producer(
      [input_rows, input_labels], num_epochs=STEPS, shuffle=False)
  label = tf.cast(label, tf.int32)
  rows, labels = tf.train.batch([row, label], batch_size=3)

sess = tf.Session()
sess.run(tf.local_variables_initializer())
sess.run(input_rows.initializer, feed_dict={rows_initializer: data})
coord = tf.train.Coordinator()
threads = tf.train.start_queue_runners(sess=sess, coord=coord)
try:
  while not coord.should_stop():
    print(*sess.run([rows, labels]))
except tf.errors.OutOfRangeError:
  print('done')
finally:
  coord.request_stop()
coord.join(threads)
