import os

import numpy as np
import tensorflow.compat.v1 as tf

from image_reader import ImageReader

tf.disable_v2_behavior()
STEPS = int(os.environ.get('STEPS', 6))


def main():
    with open('list.txt', 'w') as listing:
        for index in range(5):
            np.full(16, 10 * index, 'uint8').tofile('image%d.raw' % index)
            np.full(16, index, 'uint8').tofile('mask%d.raw' % index)
            listing.write('image%d.raw mask%d.raw\n' % (index, index))

    coord = tf.train.Coordinator()
    with tf.name_scope('create_inputs'):
        reader = ImageReader('list.txt', (4, 4), False, coord)
        image_batch, label_batch = reader.dequeue(3)

    sess = tf.Session()
    threads = tf.train.start_queue_runners(coord=coord, sess=sess)
    for step in range(STEPS):
        images, labels = sess.run([image_batch, label_batch])
        print(images.mean((1, 2, 3)), labels.max((1, 2, 3)))
    coord.request_stop()
    coord.join(threads)


if __name__ == '__main__':
    main()
