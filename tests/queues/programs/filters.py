import tensorflow.compat.v1 as tf
from harness import show, tables


def columns():
    _, line = tf.TextLineReader().read(tf.train.string_input_producer(tables(), shuffle=False))
    return tf.decode_csv(line, [[0], [0]])


number, square = columns()
odd = tf.train.maybe_batch([number, square], tf.equal(number % 2, 1), 2)

names = tf.train.string_input_producer(tables(), shuffle=False)
numbers, _ = tf.decode_csv(tf.TextLineReader().read_up_to(names, 2).values, [[0], [0]])
chunks = tf.train.maybe_batch([numbers], tf.reduce_max(numbers) > 2, 3, enqueue_many=True)
show([odd, chunks])
