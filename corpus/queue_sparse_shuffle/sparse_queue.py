import tensorflow.compat.v1 as tf
from tensorflow.python.framework import ops
from tensorflow.python.ops import data_flow_ops
from tensorflow.python.training.input import _as_tensor_list, _dtypes, _enqueue, _shapes
from tensorflow.python.training.input import _restore_sparse_tensors, _store_sparse_tensors
from tensorflow.python.training.input import _validate


class SparseQueue(object):
    """A shuffle queue that can hold SparseTensors."""

    @staticmethod
    def create(tensors, capacity, min_after_dequeue, enqueue_many=False, shapes=None, name=None):
        tensor_list = _as_tensor_list(tensors)
        with ops.name_scope(name, "shuffle_queue", list(tensor_list)) as name:
            tensor_list = _validate(tensor_list)
            tensor_list, sparse_info = _store_sparse_tensors(
                tensor_list, enqueue_many, tf.constant(True)
            )
            map_op = [x.map_op for x in sparse_info]
            types = _dtypes([tensor_list])
            shapes = _shapes([tensor_list], shapes, enqueue_many)
            queue = data_flow_ops.RandomShuffleQueue(
                capacity=capacity, min_after_dequeue=min_after_dequeue, dtypes=types, shapes=shapes
            )
        return queue, sparse_info, map_op

    @staticmethod
    def enqueue(queue, tensors, num_threads=1, enqueue_many=False, map_op=None, name=None):
        tensor_list = _as_tensor_list(tensors)
        with ops.name_scope(name, "shuffle_enqueue", list(tensor_list)):
            tensor_list = _validate(tensor_list)
            tensor_list, _ = _store_sparse_tensors(
                tensor_list, enqueue_many, tf.constant(True), map_op
            )
            _enqueue(queue, tensor_list, num_threads, enqueue_many, tf.constant(True))

    @staticmethod
    def restore(dequeued, sparse_info):
        return _restore_sparse_tensors(dequeued, sparse_info)
