"""Print what a real TensorFlow says of the names in tfhoist/catalog/queues.py, given as JSON."""

import inspect
import json
import os

import numpy as np
import tensorflow
import tensorflow.compat.v1 as tf
from tensorflow.python.training import input as private

tf.disable_v2_behavior()
with open(os.path.join(os.path.dirname(__file__), "names.json")) as given:
    NAMES = json.load(given)
HOMES = [tf.train, tf, tf.io, private, tf.QueueBase, tf.ReaderBase, tf.train.QueueRunner]
if tensorflow.__version__.startswith("1."):
    from tensorflow.contrib import learn, slim, training
    from tensorflow.contrib.learn.python.learn.learn_io import generator_io, graph_io
    from tensorflow.contrib.training.python.training import feeding_queue_runner
    from tensorflow_estimator.python.estimator.inputs.queues import feeding_functions

    HOMES += [training, slim.prefetch_queue, slim.evaluation, slim.parallel_reader, learn]
    HOMES += [slim.dataset_data_provider, tf.estimator, tf.estimator.inputs, generator_io]
    HOMES += [graph_io, feeding_queue_runner, feeding_functions]
ROWS = np.array([[1.5, -2.0], [0.0, 3.0]], "float32")
ARGUMENTS = {
    "cast": (ROWS, tf.int32),
    "logical_not": (ROWS > 0,),
    "range": (3,),
    "reshape": (ROWS, [4]),
    "matching_files": ("*",),
    "zeros": ([2],),
    "ones": ([2],),
    "fill": ([2], 1),
    "one_hot": ([1], 2),
    "concat": ([ROWS, ROWS], 0),
    "expand_dims": (ROWS, 0),
    "string_join": (["a", "b"],),
    "placeholder_with_default": (ROWS, None),
    "split": (ROWS, 2),
    "decode_csv": ("1,2", [[0], [0]]),
    "dynamic_partition": (ROWS, [0, 1], 2),
    "meshgrid": ([1], [2]),
    "tile": (ROWS, [1, 2]),
    "gather": (ROWS, [1]),
    "pad": (ROWS, [[1, 1], [0, 0]]),
    "clip_by_value": (ROWS, 0, 1),
    **dict.fromkeys(["slice", "strided_slice"], (ROWS, [0, 0], [1, 1])),
    **dict.fromkeys(["add", "subtract", "multiply", "divide", "div"], (ROWS, ROWS)),
    **dict.fromkeys(["maximum", "minimum"], (ROWS, ROWS)),
    **dict.fromkeys(["resize_bilinear", "resize_nearest_neighbor"], (ROWS[None, None], [2, 2])),
}


def find(name):
    return next((getattr(home, name) for home in HOMES if hasattr(home, name)), None)


def parameters(name):
    if find(name) is None:
        return None
    return [found for found in inspect.signature(find(name)).parameters if found != "self"]


def build(name, *first):
    arguments = ARGUMENTS.get(name, (ROWS,))
    return getattr(tf if hasattr(tf, name) else tf.image, name)(*first, *arguments[len(first) :])


def is_rowwise(sess, name):
    rows = ARGUMENTS.get(name, (ROWS,))[0]
    whole, each = sess.run([build(name), [build(name, row) for row in rows]])
    return bool(np.array_equal(whole, each))


def is_stateless(name):
    with tf.Graph().as_default() as graph:
        build(name)
    return not any(op.op_def.is_stateful for op in graph.get_operations())


with tf.Session() as session:
    facts = {
        "parameters": {name: parameters(name) for name in NAMES["signatures"]},
        "exists": {name: find(name) is not None for name in NAMES["others"]},
        "rowwise": {name: is_rowwise(session, name) for name in NAMES["rowwise"]},
        "stateless": {name: is_stateless(name) for name in NAMES["stateless"]},
        "list": {name: isinstance(build(name), list) for name in NAMES["list"]},
    }
words, dense = tf.constant(["a b"]), tf.constant(ROWS)
sparse = tf.SparseTensor([[0, 0]], [1.0], [2, 2])
SAMPLES = {
    "SparseTensor": lambda: tf.SparseTensor([[0]], [1], [1]),
    "string_split": lambda: tf.string_split(words),
    "strings.split": lambda: tf.strings.split(words),
    "sparse.from_dense": lambda: tf.sparse.from_dense(dense),
    "deserialize_many_sparse": lambda: tf.deserialize_many_sparse(
        tf.serialize_many_sparse(sparse), tf.float32
    ),
    "sparse_tensor_to_dense": lambda: tf.sparse_tensor_to_dense(sparse),
    "sparse.to_indicator": lambda: tf.sparse.to_indicator(tf.cast(sparse, tf.int32), 2),
    "sparse_tensor_dense_matmul": lambda: tf.sparse_tensor_dense_matmul(sparse, dense),
    "serialize_sparse": lambda: tf.serialize_sparse(sparse),
    "sparse_reduce_sum": lambda: tf.sparse_reduce_sum(sparse),
    "sparse_reduce_max": lambda: tf.sparse_reduce_max(sparse),
}
facts["sparse"] = {name: isinstance(make(), tf.SparseTensor) for name, make in SAMPLES.items()}
facts["random"] = [name for name in dir(tf.image) if name.startswith(("random", "sample"))]
facts["random"] += ["random." + name for name in dir(tf.random) if name[0].islower()]
facts["tables"] = [name for name in dir(tf.lookup) if name.endswith("Table")]
print(json.dumps(facts))
