import numpy as np
import tensorflow.compat.v1 as tf
from clock import timed_steps

rate = tf.Variable(0.0)
update = rate * np.ones(16, np.float32)
total = 0.0
with tf.Session() as sess:
    sess.run(rate.initializer)
    for step in timed_steps():
        sess.run(tf.assign(rate, 0.99**step))
        total += sess.run(update)[0]
