import tensorflow.compat.v1 as tf
from harness import SPEC, records, show
from tensorflow.python.training import input as private


def sparse_batch(tensors, size):
    listed = private._validate(private._as_tensor_list(tensors))
    stored, info = private._store_sparse_tensors(listed, False, tf.constant(True))
    shapes = private._shapes([stored], None, False)
    queue = tf.FIFOQueue(20, private._dtypes([stored]), shapes)
    private._enqueue(queue, stored, 1, False, tf.constant(True))
    restored = private._restore_sparse_tensors(queue.dequeue_many(size), info)
    return private._as_original_type(tensors, restored)


_, serialized = tf.TFRecordReader().read(tf.train.string_input_producer(records(), shuffle=False))
show(sparse_batch(tf.parse_single_example(serialized, SPEC), 3))
