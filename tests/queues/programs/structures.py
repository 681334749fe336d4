import numpy as np
import tensorflow.compat.v1 as tf
from harness import show


def source():
    return tf.train.slice_input_producer([np.arange(7), np.arange(7) * 0.5], 2, shuffle=False)


both = tf.train.batch(source(), 3)
single = tf.train.batch([source()[0]], 3, allow_smaller_final_batch=True)
(alone,) = tf.train.slice_input_producer([np.arange(5)], shuffle=False)
named = tf.train.batch({"only": alone}, 2)
row = tf.train.slice_input_producer([[1, 2, 3], [4, 5, 6, 7]], shuffle=False)
show([both, single, named, tf.train.batch((row[1], 7), 2)])
