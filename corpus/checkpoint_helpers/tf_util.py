import os

import tensorflow.compat.v1 as tf


def save(sess, path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    saver = tf.train.Saver()
    return saver.save(sess, path)


def restore(sess, path):
    tf.train.Saver().restore(sess, path)
