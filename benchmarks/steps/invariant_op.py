import numpy as np
import tensorflow.compat.v1 as tf
from clock import timed_steps

x = tf.placeholder(tf.float32, [None, 16])
logits = tf.matmul(x, tf.constant(np.eye(16, 4, dtype=np.float32)))
batch = np.random.RandomState(0).rand(8, 16)
total = 0.0
with tf.Session() as sess:
    for _ in timed_steps():
        total += sess.run(tf.nn.softmax(logits), {x: batch})[0, 0]
