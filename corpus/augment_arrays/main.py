import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


class Augmenter:
    def __init__(self):
        self._sess = tf.Session()

    def __call__(self, image):
        flipped = tf.image.flip_left_right(image)
        standard = tf.image.per_image_standardization(flipped)
        return self._sess.run(standard)


def load_images(count):
    rng = np.random.RandomState(4)
    return [rng.rand(3 + i % 2, 4, 3).astype(np.float32) for i in range(count)]


def main():
    augment = Augmenter()
    for image in load_images(int(os.environ.get("STEPS", 6))):
        result = augment(image)
        print(result.shape, result.dtype, "%.3f %.3f" % (result[0, 0, 0], result.max()))


main()
