import numpy as np
import tensorflow.compat.v1 as tf
from clock import timed_steps


def squared_error(sess, clean, noisy):
    return sess.run(tf.reduce_mean(tf.squared_difference(clean, noisy)))


images = np.random.RandomState(0).rand(10, 32, 32).astype(np.float32)
total = 0.0
with tf.Session() as sess:
    for step in timed_steps():
        total += squared_error(sess, images[0], images[step % 10])
