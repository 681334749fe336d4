import tensorflow.compat.v1 as tf
from harness import show, tables


class Buffer:
    def __init__(self, paths):
        self.queue = tf.FIFOQueue(10, [tf.int32, tf.int32], [(), ()], names=["n", "square"])
        _, line = tf.TextLineReader().read(tf.train.string_input_producer(paths, 2, False))
        number, square = tf.decode_csv(line, [[0], [0]])
        put = self.queue.enqueue({"n": number, "square": square})
        tf.train.add_queue_runner(tf.train.QueueRunner(self.queue, [put]))
        tf.summary.scalar("fraction_full", tf.cast(self.queue.size(), tf.float32) * 0.1)

    def next_batch(self, size):
        return self.queue.dequeue_up_to(size)


show(Buffer(tables()).next_batch(6))
