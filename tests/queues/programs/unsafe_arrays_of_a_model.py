"""The arrays come from a caller that only a name leads to."""

import numpy as np
import tensorflow.compat.v1 as tf
from harness import show


class Model:
    def __init__(self, images, labels):
        self.batch = tf.train.batch([images["test"], labels["test"]], 3, enqueue_many=True)


made = globals()["Mo" + "del"]({"test": np.arange(8).reshape(4, 2)}, {"test": np.arange(4)})
show(made.batch)
