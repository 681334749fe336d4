import numpy as np
import tensorflow.compat.v1 as tf
from clock import timed_steps

rate = tf.Variable(0.0)
update = rate * np.ones(16, np.float32)
new_rate = tf.placeholder(tf.float32, [])
set_rate = tf.assign(rate, new_rate)
total = 0.0
with tf.Session() as sess:
    sess.run(rate.initializer)
    for step in timed_steps():
        sess.run(set_rate, {new_rate: 0.99**step})
        total += sess.run(update)[0]
