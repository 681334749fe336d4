import numpy as np
import tensorflow.compat.v1 as tf
from harness import show


def src(n):
    return tf.train.slice_input_producer([np.arange(n), np.arange(n)], shuffle=False)


show([tf.train.batch(src(3), 2), tf.train.batch(src(4), 3)])
