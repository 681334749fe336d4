import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

activations = tf.constant(np.arange(24).reshape(2, 12) * 30.5)
precisions = [tf.float16, tf.int32, tf.float64]

with tf.Session() as sess:
    for trial in range(int(os.environ.get("STEPS", 6))):
        heads = sess.run(tf.split(activations, 1 + trial % 4, axis=1))
        quantized = sess.run(tf.cast(activations, precisions[trial % 3]))
        slices = sess.run(tf.unstack(activations, axis=trial % 2))
        print(len(heads), quantized.dtype, quantized[1, -1], len(slices))
