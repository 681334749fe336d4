import itertools

import tensorflow as tf
from harness import show


def queued(rows, dtypes, shapes):
    queue = tf.FIFOQueue(4, dtypes, shapes)
    inputs = [tf.placeholder(dtype) for dtype in dtypes]
    put = queue.enqueue(inputs)
    feed = lambda: dict(zip(inputs, next(rows)))  # noqa: B905, E731
    tf.train.add_queue_runner(tf.contrib.training.FeedingQueueRunner(queue, [put], feed_fns=[feed]))
    return queue.dequeue()


show(queued(([n, [n, n / 2]] for n in itertools.count()), [tf.int32, tf.float32], [[], [2]]))
