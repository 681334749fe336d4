"""Two reader classes use the same attributes, and keep a Coordinator that they never use."""

import tensorflow.compat.v1 as tf
from harness import plain


def decode(input_queue, scale):
    image, label = input_queue
    return image * scale, label


class Batches:
    def __init__(self, images, labels, coord):
        self.coord = coord
        self.queue = tf.train.slice_input_producer([images, labels], shuffle=False)
        self.image, self.label = decode(self.queue, 10)

    def take(self, size):
        batch_list = [self.image, self.label]  # noqa: F841
        return tf.train.batch([self.image, self.label], size)


class Singles:
    def __init__(self, images, coord):
        self.coord = coord
        self.queue = tf.train.slice_input_producer([images], shuffle=False)
        self.image = -self.queue[0]


def main():
    coord = tf.train.Coordinator()
    batch = Batches([1, 2, 3], [4, 5, 6], coord).take(2)
    singles = Singles([7, 8], coord)
    with tf.Session() as sess:
        threads = tf.train.start_queue_runners(sess, coord)
        for _ in range(3):
            print(plain(sess.run([batch, singles.image])))
        coord.request_stop()
        coord.join(threads)


main()
