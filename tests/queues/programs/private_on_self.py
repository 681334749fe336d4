import tensorflow.compat.v1 as tf
from harness import SPEC, records, show
from tensorflow.python.training import input as private


class Feeder:
    def __init__(self, paths, size):
        self.size = size
        q = tf.train.string_input_producer(paths, 2, shuffle=False)
        _, s = tf.TFRecordReader().read_up_to(q, 4)
        f = tf.parse_example(s, SPEC)
        stored, self.info = private._store_sparse_tensors(
            [f["ids"], f["label"]], True, tf.constant(True)
        )
        self.queue = tf.FIFOQueue(
            20, private._dtypes([stored]), private._shapes([stored], None, True)
        )
        private._enqueue(self.queue, stored, 1, True, tf.constant(True))

    def get(self):
        return private._restore_sparse_tensors(self.queue.dequeue_many(self.size), self.info)

    def dense(self):
        ids, label = self.get()
        return tf.sparse_reorder(ids), label


show(Feeder(records(), 3).dense())
