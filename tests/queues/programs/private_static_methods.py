import tensorflow.compat.v1 as tf
from harness import SPEC, records, show
from tensorflow.python.framework import dtypes, ops
from tensorflow.python.ops import data_flow_ops, math_ops
from tensorflow.python.summary import summary
from tensorflow.python.training.input import (
    _as_original_type,
    _as_tensor_list,
    _dtypes,
    _enqueue,
    _restore_sparse_tensors,
    _shapes,
    _store_sparse_tensors,
    _validate,
    _validate_keep_input,
)


class Q:
    @staticmethod
    def build(
        tensors,
        capacity,
        keep_input=True,
        enqueue_many=False,
        shapes=None,
        shared_name=None,
        name=None,
    ):
        tensor_list = _as_tensor_list(tensors)
        with ops.name_scope(name, "q", [*tensor_list, keep_input]) as name:
            if capacity <= 0:
                raise ValueError("capacity")
            tensor_list = _validate(tensor_list)
            keep_input = _validate_keep_input(keep_input, enqueue_many)
            tensor_list, sparse_info = _store_sparse_tensors(tensor_list, enqueue_many, keep_input)
            types = _dtypes([tensor_list])
            shapes = _shapes([tensor_list], shapes, enqueue_many)
            queue = data_flow_ops.FIFOQueue(
                capacity=capacity, dtypes=types, shapes=shapes, shared_name=shared_name
            )
            full = math_ops.cast(math_ops.maximum(0, queue.size() - 2), dtypes.float32) * (
                1.0 / capacity
            )
            summary.scalar("fraction_over", full)
            return queue, sparse_info, [i.map_op for i in sparse_info]

    @staticmethod
    def put(queue, tensors, map_op, num_threads=1, keep_input=True, enqueue_many=False):
        tensor_list = _validate(_as_tensor_list(tensors))
        keep_input = ops.convert_to_tensor(keep_input)
        tensor_list, _ = _store_sparse_tensors(tensor_list, enqueue_many, keep_input, map_op)
        _enqueue(queue, tensor_list, num_threads, enqueue_many, keep_input)

    @staticmethod
    def take(queue, tensors, sparse_info, n, smaller=False, name=None):
        if smaller:
            dequeued = queue.dequeue_up_to(n, name=name)
        else:
            dequeued = queue.dequeue_many(n, name=name)
        dequeued = _restore_sparse_tensors(dequeued, sparse_info)
        return _as_original_type(tensors, dequeued)


def inputs():
    q = tf.train.string_input_producer(records(), 2, shuffle=False)
    _, s = tf.TFRecordReader().read_up_to(q, 4)
    f = tf.parse_example(s, SPEC)
    queue, info, map_op = Q.build(f, 30, enqueue_many=True)
    Q.put(queue, f, map_op, enqueue_many=True)
    b = Q.take(queue, f, info, 3)
    return tf.sparse_reorder(b["ids"]), b["label"]


show(inputs())
