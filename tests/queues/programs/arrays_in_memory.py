import numpy as np
import tensorflow.compat.v1 as tf
from harness import show

x = np.arange(12, dtype="float32").reshape(6, 2)
y = np.arange(6)
rows = tf.train.batch([x, y], 4, enqueue_many=True)
noise = tf.random_normal([2], seed=4)
shifted = noise + 1
show([rows, tf.train.batch([shifted], 3)])
