import threading

import tensorflow.compat.v1 as tf
from harness import plain
from tensorflow.python.training import input as private

ids = tf.sparse_placeholder(tf.int64)
label = tf.placeholder(tf.int32, [])
stored, info = private._store_sparse_tensors([ids, label], False, tf.constant(True))
queue = tf.FIFOQueue(9, private._dtypes([stored]), private._shapes([stored], None, False))
put = queue.enqueue(stored)
batch = private._restore_sparse_tensors(queue.dequeue_many(2), info)


def produce(sess):
    for n in range(1, 7):
        sess.run(put, {ids: ([[i] for i in range(n)], list(range(n)), [n]), label: n})


with tf.Session() as sess:
    threading.Thread(target=produce, args=(sess,)).start()
    for _ in range(3):
        print(plain(sess.run(batch)))
