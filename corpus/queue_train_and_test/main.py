import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))


def create_record(path, count):
    writer = tf.python_io.TFRecordWriter(path)
    for index in range(count):
        example = tf.train.Example()
        example.features.feature["label"].int64_list.value.append(index)
        example.features.feature["img"].bytes_list.value.append(bytes([index] * 12))
        writer.write(example.SerializeToString(deterministic=True))
    writer.close()


def read_and_decode(filename):
    filename_queue = tf.train.string_input_producer([filename])

    reader = tf.TFRecordReader()
    _, serialized_example = reader.read(filename_queue)
    features = tf.parse_single_example(serialized_example,
                                       features={
                                           "label": tf.FixedLenFeature([], tf.int64),
                                           "img": tf.FixedLenFeature([], tf.string),
                                       })
    img = tf.decode_raw(features["img"], tf.uint8)
    img = tf.reshape(img, [2, 2, 3])
    img = tf.cast(img, tf.float32) * (1. / 255) - 0.5
    label = tf.cast(features["label"], tf.int32)
    return img, label


create_record("train.tfrecords", 9)
create_record("test.tfrecords", 5)

img, label = read_and_decode("train.tfrecords")
img_batch, label_batch = tf.train.batch([img, label], batch_size=4, capacity=20)

test_img, test_label = read_and_decode("test.tfrecords")
test_label = tf.one_hot(test_label, 5)
test_imgs, test_labels = tf.train.batch([test_img, test_label], batch_size=2)

preview, preview_label = read_and_decode("test.tfrecords")

with tf.Session() as sess:
    threads = tf.train.start_queue_runners(sess=sess)
    for i in range(STEPS):
        val, l = sess.run([img_batch, label_batch])
        print(val.shape, l, "%.3f" % val.sum())
        print(np.argmax(sess.run(test_labels), 1), sess.run(preview_label))
