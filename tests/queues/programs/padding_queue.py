import tensorflow.compat.v1 as tf
from harness import show

count = tf.train.range_input_producer(6, shuffle=False).dequeue()
steps = tf.range(count)
queue = tf.PaddingFIFOQueue(8, [tf.int32, tf.int32], shapes=[[None], []])
tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue([steps, count])]))
show(queue.dequeue_many(4))
