import os

import numpy as np
import tensorflow.compat.v1 as tf

from models.regressors import Linear, Quadratic

tf.disable_v2_behavior()

inputs = np.linspace(-1, 1, 8)
targets = inputs ** 2 + 0.5 * inputs

with tf.Session() as sess:
    linear = Linear(sess)
    quadratic = Quadratic(sess)
    sess.run(tf.global_variables_initializer())
    epochs = int(os.environ.get('STEPS', 6))
    linear.fit(inputs, targets, epochs)
    quadratic.fit(inputs, targets, epochs)
