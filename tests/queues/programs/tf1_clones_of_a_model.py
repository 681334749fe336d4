import tensorflow as tf
from harness import show, tables


def clones(count, model, given=None):
    given = given or []
    return [model(*given) for _ in range(count)]


def tower(batch_queue):
    numbers, squares = batch_queue.dequeue()
    return numbers + squares


_, line = tf.TextLineReader().read(tf.train.string_input_producer(tables(), shuffle=False))
batch = tf.train.batch(tf.decode_csv(line, [[0], [0]]), 3)
show(tf.add_n(clones(2, tower, [tf.contrib.slim.prefetch_queue.prefetch_queue(batch)])))
