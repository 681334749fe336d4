"""Reads a binary file format with one label byte before each image."""

import os

import tensorflow.compat.v1 as tf

CROP = 6
EXAMPLES_PER_EPOCH = 21


def read_image(filename_queue):
  """Returns an object with the label, the image and its sizes."""

  class ImageRecord(object):
    pass
  result = ImageRecord()

  label_bytes = 1
  result.height = 8
  result.width = 8
  result.depth = 3
  image_bytes = result.height * result.width * result.depth
  record_bytes = label_bytes + image_bytes

  reader = tf.FixedLengthRecordReader(record_bytes=record_bytes)
  result.key, value = reader.read(filename_queue)

  record_bytes = tf.decode_raw(value, tf.uint8)
  result.label = tf.cast(tf.strided_slice(record_bytes, [0], [label_bytes]), tf.int32)
  planes = tf.reshape(
      tf.strided_slice(record_bytes, [label_bytes], [label_bytes + image_bytes]),
      [result.depth, result.height, result.width])
  result.uint8image = tf.transpose(planes, [1, 2, 0])
  return result


def _make_batch(image, label, min_queue_examples, batch_size, shuffle, threads):
  if shuffle:
    images, label_batch = tf.train.shuffle_batch(
        [image, label],
        batch_size=batch_size,
        num_threads=threads,
        capacity=min_queue_examples + 3 * batch_size,
        min_after_dequeue=min_queue_examples)
  else:
    images, label_batch = tf.train.batch(
        [image, label],
        batch_size=batch_size,
        num_threads=threads,
        capacity=min_queue_examples + 3 * batch_size)

  tf.summary.image('images', images)
  return images, tf.reshape(label_batch, [batch_size])


def distorted_inputs(data_dir, batch_size):
  filenames = [os.path.join(data_dir, 'part_%d.bin' % i) for i in range(3)]
  for f in filenames:
    if not tf.gfile.Exists(f):
      raise ValueError('Failed to find file: ' + f)

  # The files come in a new order in each epoch.
  filename_queue = tf.train.string_input_producer(filenames)

  with tf.name_scope('augmentation'):
    read_input = read_image(filename_queue)
    image = tf.cast(read_input.uint8image, tf.float32)

    height = CROP
    width = CROP

    # A random window, mirrored half of the time.
    image = tf.random_crop(image, [height, width, 3])
    image = tf.image.random_flip_left_right(image)
    image = tf.image.random_brightness(image, max_delta=63)

    image.set_shape([height, width, 3])
    read_input.label.set_shape([1])

    min_queue_examples = int(EXAMPLES_PER_EPOCH * 0.4)
    print('Filling queue with %d images.' % min_queue_examples)

  return _make_batch(image, read_input.label, min_queue_examples, batch_size,
                     shuffle=True, threads=4)


def inputs(data_dir, batch_size):
  filenames = [os.path.join(data_dir, 'part_%d.bin' % i) for i in range(3)]
  with tf.name_scope('input'):
    filename_queue = tf.train.string_input_producer(filenames, shuffle=False)
    read_input = read_image(filename_queue)
    image = tf.cast(read_input.uint8image, tf.float32)
    image = tf.image.resize_image_with_crop_or_pad(image, CROP, CROP)
    image = tf.image.per_image_standardization(image)
    image.set_shape([CROP, CROP, 3])
    read_input.label.set_shape([1])

  return _make_batch(image, read_input.label, 8, batch_size,
                     shuffle=False, threads=1)
