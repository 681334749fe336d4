import tensorflow.compat.v1 as tf
from harness import show


class Reader:
    def __init__(self):
        (number,) = tf.train.slice_input_producer([[1, 2, 3]], shuffle=False)
        self.image = tf.fill([2], number)

    def dequeue(self, size):
        return tf.train.batch([self.image, self.label], size)


show(Reader().image)
