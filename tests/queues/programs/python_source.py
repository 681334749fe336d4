import numpy as np
import tensorflow.compat.v1 as tf
from harness import show

counter = iter(range(10**6))


def next_pair():
    number = next(counter)
    return np.int64(number), np.int64(-number)


number, negative = tf.py_func(next_pair, [], [tf.int64, tf.int64])
number.set_shape([])
queue = tf.FIFOQueue(4, [tf.int64, tf.int64], [[], []])
tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue([number, negative * 2])]))
show(queue.dequeue_many(2))
