import os
from itertools import islice

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


def walk_latent_space(sess, z, decoded, stride=0.25):
    """Yield pictures along a line through the latent space, without end."""
    point = np.zeros((1, 2))
    while True:
        pixels = tf.cast(tf.sigmoid(decoded) * 255, tf.uint8)
        yield sess.run(pixels, feed_dict={z: point})[0]
        point = point + stride


z = tf.placeholder(tf.float32, [1, 2])
decoded = tf.matmul(z, tf.constant([[1., -1., .5, 0.], [.3, .2, -2., 1.]]))

with tf.Session() as sess:
    for frame in islice(walk_latent_space(sess, z, decoded), int(os.environ.get('STEPS', 6))):
        print(frame)
