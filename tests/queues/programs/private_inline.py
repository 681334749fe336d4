import tensorflow.compat.v1 as tf
from harness import SPEC, records, show
from tensorflow.python.training import input as private

_, serialized = tf.TFRecordReader().read(tf.train.string_input_producer(records(), shuffle=False))
features = tf.parse_single_example(serialized, SPEC)
tensors = private._as_tensor_list(features)
tensors = private._validate(tensors)
tensors, info = private._store_sparse_tensors(tensors, False, tf.constant(True))
queue = tf.FIFOQueue(20, private._dtypes([tensors]), private._shapes([tensors], None, False))
private._enqueue(queue, tensors, 1, False, tf.constant(True))
batch = queue.dequeue_many(3)
batch = private._restore_sparse_tensors(batch, info)
show(batch)
