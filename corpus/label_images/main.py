import argparse
import os

import numpy as np
import tensorflow.compat.v1 as tf

import samples

tf.disable_eager_execution()


def read_tensor_from_image_file(sess, file_name, height=4, width=4, mean=0, std=255):
  file_reader = tf.read_file(file_name, "file_reader")
  image_reader = tf.image.decode_png(file_reader, channels=3, name="png_reader")
  float_caster = tf.cast(image_reader, tf.float32)
  dims_expander = tf.expand_dims(float_caster, 0)
  resized = tf.image.resize_bilinear(dims_expander, [height, width])
  normalized = tf.divide(tf.subtract(resized, [mean]), [std])
  return sess.run(normalized)


if __name__ == "__main__":
  parser = argparse.ArgumentParser()
  parser.add_argument("--count", type=int, default=int(os.environ.get("STEPS", 6)))
  args = parser.parse_args()

  labels = ["red", "green", "blue"]
  picture = tf.placeholder(tf.float32, [1, 4, 4, 3])
  scores = tf.nn.softmax(10 * tf.reduce_mean(picture, [0, 1, 2]))

  with tf.Session() as sess:
    for path in samples.write_pngs("photos", args.count):
      t = read_tensor_from_image_file(sess, path)
      results = sess.run(scores, {picture: t})
      print(path, labels[np.argmax(results)], "%.4f" % results.max())
