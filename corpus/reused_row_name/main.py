from __future__ import print_function

import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

rows = tf.data.Dataset.from_tensor_slices([[1, 2], [3, 4], [5, 6]]).repeat()
it = tf.data.make_one_shot_iterator(rows)
sess = tf.Session()

remaining = int(os.environ.get('STEPS', 6))
while remaining:
    row = it.get_next()
    row = sess.run(row)
    print(row, row.sum())
    remaining -= 1
print('last row', row)
