import numpy as np
import tensorflow.compat.v1 as tf
from harness import show


def augment(value, noise):
    return value + noise


noise = tf.random_uniform([], seed=5)
scale = tf.constant(2.0)
(value,) = tf.train.slice_input_producer([np.arange(5, dtype="float32")], shuffle=False)
value = augment(value, noise * scale)
show([tf.train.batch([value], 3), tf.shape(noise)])
