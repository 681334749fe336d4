"""A lambda reads a loop's variable whose name is used above too, and only one mode batches."""

import tensorflow.compat.v1 as tf
from harness import show


def frames(count, mode):
    columns = []
    for ix in range(count):
        columns.append(tf.constant([ix, ix + 4, ix + 8]))
    row = tf.train.slice_input_producer(columns, shuffle=False)
    moved = []
    for ix in range(count):
        moved.append(tf.cond(row[0] > 3, lambda: row[ix] * 2, lambda: -row[ix]))  # noqa: B023
    if mode == "train":
        batch = tf.train.batch(row + moved, 2)
    else:
        raise ValueError(mode)
    return batch


show(frames(3, "train"))
