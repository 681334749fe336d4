import glob
import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get('STEPS', 6))

for n in range(6):
    np.full(9, n, 'uint8').tofile('face_%d.raw' % n)

with tf.Graph().as_default():
    input_queue = tf.train.string_input_producer(glob.glob('*.raw'), num_epochs=STEPS)

    nrof_threads = 3
    image_per_thread = []
    for _ in range(nrof_threads):
        contents = tf.read_file(input_queue.dequeue())
        image = tf.reshape(tf.decode_raw(contents, tf.uint8), (3, 3))
        image = tf.cast(image, tf.float32)
        image_per_thread.append([image])

    images = tf.train.batch_join(
        image_per_thread, batch_size=4,
        capacity=4 * nrof_threads * 4,
        allow_smaller_final_batch=True)
    means = tf.reduce_mean(images, [1, 2])

    found = []
    with tf.train.MonitoredSession() as sess:
        while not sess.should_stop():
            found.extend(sess.run(means).tolist())
    print(images.shape.as_list(), sorted(found))
