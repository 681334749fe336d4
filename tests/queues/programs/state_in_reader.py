import tensorflow.compat.v1 as tf
from harness import show, tables


def read_scaled(names):
    scale = tf.get_variable("scale", initializer=3)
    _, line = tf.TextLineReader().read(names)
    return tf.decode_csv(line, [[0], [0]])[0] * scale


names = tf.train.string_input_producer(tables(), shuffle=False)
show(tf.train.batch([read_scaled(names)], 4))
