import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

SIZE = (4, 4)


def preprocess(sess, picture):
    resized = tf.image.resize_images(picture, SIZE)
    return sess.run(tf.image.convert_image_dtype(resized, tf.float32))


rng = np.random.RandomState(0)
with tf.Session() as sess:
    for i in range(int(os.environ.get("STEPS", 6))):
        side = (4, 6, 8)[i % 3]
        picture = rng.randint(0, 256, (side, side, 3)).astype(np.uint8)
        print(side, "%.2f" % preprocess(sess, picture).max())
