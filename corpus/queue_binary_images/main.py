import os

import numpy as np
import tensorflow.compat.v1 as tf

import image_input

tf.disable_v2_behavior()
STEPS = int(os.environ.get('STEPS', 6))

os.mkdir('data')
for part in range(3):
  pixels = np.random.RandomState(part).randint(256, size=(7, 8 * 8 * 3))
  labels = np.arange(7)[:, None] + 7 * part
  np.hstack([labels, pixels]).astype('uint8').tofile('data/part_%d.bin' % part)

train_images, train_labels = image_input.distorted_inputs('data', 4)
eval_images, eval_labels = image_input.inputs('data', 5)
summary_op = tf.summary.merge_all()

with tf.Session() as sess:
  coord = tf.train.Coordinator()
  threads = tf.train.start_queue_runners(sess=sess, coord=coord)
  print(train_images.shape, train_labels.shape, eval_images.shape)
  for step in range(STEPS):
    images, labels = sess.run([train_images, train_labels])
    print(images.shape, labels.max() < 21, len({round(i.mean(), 3) for i in images}) > 1)
    images, labels = sess.run([eval_images, eval_labels])
    print(labels, '%.3f' % np.abs(images).sum())
  print(len(sess.run(summary_op)) > 0)
  coord.request_stop()
  coord.join(threads)
