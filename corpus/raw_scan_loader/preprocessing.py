import tensorflow.compat.v1 as tf

SIDE = 8


def load_scan(filename):
    contents = tf.io.read_file(filename)
    scan = tf.reshape(tf.io.decode_raw(contents, tf.uint8), [SIDE, SIDE, 1])
    return normalise(tf.image.central_crop(scan, 0.5))


def normalise(scan):
    return tf.image.convert_image_dtype(scan, tf.float32) * 2 - 1
