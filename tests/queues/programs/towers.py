import numpy as np
import tensorflow.compat.v1 as tf
from harness import show

(number,) = tf.train.slice_input_producer([np.arange(12)], shuffle=False)
numbers = tf.train.batch([number], 2)
ready = tf.FIFOQueue(4, [tf.int64], [[2]])
tf.train.add_queue_runner(tf.train.QueueRunner(ready, [ready.enqueue(numbers)]))
sums = []
for _ in range(2):
    sums.append(tf.reduce_sum(ready.dequeue()))
show(tf.add_n(sums))
