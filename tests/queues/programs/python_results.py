import tensorflow.compat.v1 as tf
from harness import show, tables


def load(paths):
    total = 5 * len(paths)
    _, line = tf.TextLineReader().read(tf.train.string_input_producer(paths, shuffle=False))
    number, square = tf.decode_csv(line, [[0], [0]])
    return number, total, square


number, total, square = load(tables())
show(tf.train.batch([number, square], total // 3))
