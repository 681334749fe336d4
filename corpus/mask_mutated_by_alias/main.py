import os

import numpy as np
import tensorflow.compat.v1 as tf

from pruning import Pruner

tf.disable_v2_behavior()

weights = tf.Variable(np.linspace(1, 4, 16), dtype=tf.float32)
mask = np.ones(16, np.float32)
pruner = Pruner(mask)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(int(os.environ.get("STEPS", 6))):
        pruner.drop_next()
        print("remaining mass %.3f" % sess.run(tf.reduce_sum(weights * mask)))
