import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

rows = 2 * int(os.environ.get('STEPS', 6))
dataset = tf.data.Dataset.from_tensor_slices((np.arange(rows), np.arange(rows) % 3)).batch(2)
iterator = tf.data.make_initializable_iterator(dataset)

with tf.Session() as sess:
    for epoch in range(2):
        sess.run(iterator.initializer)
        try:
            while True:
                ids, labels = sess.run(iterator.get_next())
                print(epoch, ids, labels)
        except tf.errors.OutOfRangeError:
            print('end of epoch', epoch)
