import tensorflow.compat.v1 as tf
from harness import show, tables

_, line = tf.TextLineReader().read(tf.train.string_input_producer(tables(), shuffle=False))
number, square = tf.decode_csv(line, [[0], [0]])
waiting = tf.FIFOQueue(4, [number.dtype, square.dtype], [[], []])
runner = tf.train.QueueRunner(waiting, [waiting.enqueue((number, square))])
tf.add_to_collection(tf.GraphKeys.QUEUE_RUNNERS, runner)
show(waiting.dequeue_many(3))
