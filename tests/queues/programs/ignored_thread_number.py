"""Each thread is given its number, and nothing comes of it."""

import tensorflow.compat.v1 as tf
from harness import show_rows, tables


def scale(number, thread_id):
    return number * 10


def distort(number, thread_id=0):
    return scale(number, thread_id) + 1


def inputs():
    names = tf.train.string_input_producer(tables(), num_epochs=1)
    _, line = tf.TextLineReader().read(names)
    examples = []
    for thread_id in range(2):
        number, square = tf.decode_csv(line, [[0], [0]])
        square = scale(square, thread_id)
        examples.append([distort(number, thread_id=thread_id), square])
    return tf.train.batch_join(examples, batch_size=5)


numbers, squares = inputs()
show_rows(numbers, squares)
