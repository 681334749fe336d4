import numpy as np
import tensorflow.compat.v1 as tf
from harness import show, tables


def decode(line):
    return tf.py_func(lambda text: np.array(text.split(b","), "float32"), [line], tf.float32)


_, line = tf.TextLineReader().read(tf.train.string_input_producer(tables(), shuffle=False))
pair = decode(line)
show(tf.train.batch([pair, line], 3, shapes=[[2], []]))
