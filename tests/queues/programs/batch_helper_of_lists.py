import tensorflow.compat.v1 as tf
from harness import show, show_rows, tables


def make_batches(tensors, size, shuffle=False):
    if shuffle:
        return tf.train.shuffle_batch(tensors, size, capacity=10 * size, min_after_dequeue=size)
    return tf.train.batch(tensors, size)


def make_names(paths):
    return tf.train.string_input_producer(paths, num_epochs=1, shuffle=False)


def read(paths):
    return tf.decode_csv(tf.TextLineReader().read(make_names(paths))[1], [[0], [0]])


number, square = read(tables())
first = make_batches([number, square], 5, shuffle=True)
second = make_batches(read(tables()), 5)
show_rows(*first)
show(second)
