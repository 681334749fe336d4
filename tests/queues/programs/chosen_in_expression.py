import tensorflow.compat.v1 as tf
from harness import show, show_rows, tables


def inputs(is_training):
    names = tf.train.string_input_producer(tables(), num_epochs=2, shuffle=is_training)
    _, line = tf.TextLineReader().read(names)
    row = tf.decode_csv(line, [[0], [0]])
    return tf.train.shuffle_batch(row, 4, 20, 5) if is_training else tf.train.batch(row, 4)


mixed, ordered = inputs(True), inputs(False)
show_rows(*mixed)
show(ordered)
