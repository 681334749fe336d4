"""Arguments with which `catalog_probe` calls TensorFlow, as expressions. Python 2.7 reads this."""

SAMPLES = {
    "scalar": "tf.constant(0.5)",
    "vector": "tf.constant([1.0, 2.0])",
    "matrix": "tf.constant([[1.0, 2.0], [3.0, 4.0]])",
    "picture": "tf.ones([4, 4, 3])",
    "pictures": "tf.ones([2, 4, 4, 3])",
    "grey": "tf.ones([2, 4, 4, 1])",
    "volumes": "tf.ones([1, 4, 4, 4, 3])",
    "pixels": "tf.ones([4, 4, 3], tf.uint8)",
    "kernel": "tf.ones([1, 1, 3, 3])",
    "ints": "tf.constant([0, 1])",
    "truths": "tf.constant([True, False])",
    "text": "tf.constant('a')",
    "texts": "tf.constant(['a', 'b'])",
    "waves": "tf.ones([2, 2], tf.complex64)",
    "sparse": "tf.SparseTensor([[0, 0]], [1], [2, 2])",
    "variable": "tf.Variable([1.0, 2.0])",
    "loss": "tf.reduce_sum(variable * variable)",
    "counter": "tf.Variable(0)",
    "sequences": "tf.ones([2, 2, 3])",
    "rows": "np.ones((2, 2), 'float32')",
    "new_session": "tf.Session()",
    "sess": "(new_session, new_session.run([variable.initializer, counter.initializer]))[0]",
    "saver": "tf.train.Saver([variable])",
    "dataset": "tf.data.Dataset.range(4)",
    "queue": "tf.FIFOQueue(4, tf.string, shapes=[[]])",
    "cell": "tf.nn.rnn_cell.BasicRNNCell(2)",
    "features": "{'a': tf.FixedLenFeature([], tf.int64)}",
    "layer": "tf.keras.layers.Dense(2, input_shape=(2,))",
    "stack": "tf.keras.Sequential([layer])",
    "model": "(stack, stack.compile('sgd', 'mse'))[0]",
}

# An object of each kind, or for one member.
OWNERS = {
    "TENSOR": "vector",
    "TENSOR.initializer": "variable",
    "TENSOR.initial_value": "variable",
    "TENSOR.indices": "sparse",
    "TENSOR.values": "sparse",
    "TENSOR.dense_shape": "sparse",
    "TENSOR.numpy": "tf.Variable(1, use_resource=True)",
    "VARIABLE": "variable",
    "OPERATION": "tf.no_op()",
    "SESSION": "sess",
    "SESSION.should_stop": "tf.train.MonitoredSession",
    "SUPERVISOR": "tf.train.Supervisor",
    "GRAPH": "tf.get_default_graph()",
    "SAVER": "saver",
    "OPTIMIZER": "tf.train.AdamOptimizer()",
    "AVERAGE": "tf.train.ExponentialMovingAverage(0.9)",
    "DISTRIBUTION": "tf.distributions.Normal(0.0, 1.0)",
    "DATASET": "dataset",
    "DATASET.unbatch": "dataset.batch(2)",
    "ITERATOR": "dataset.make_initializable_iterator()",
    "QUEUE": "queue",
    "READER": "tf.TextLineReader()",
    "TABLE": "tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(texts, ints), 0)",
    "TABLE.init": "tf.contrib.lookup.index_table_from_tensor(texts)",
    "WRITER": "tf.summary.FileWriter('logs')",
    "LAYER": "model.layers[0]",
    "LAYER.zero_state": "cell",
    "MODEL": "model",
    "CALLABLE": "sess.make_callable(vector)",
    "TRACED": "tf.function(lambda: 1)",
}
OWNERS["OPTIMIZER.get_gradients"] = "tf.keras.optimizers.SGD()"
OWNERS.update(
    ("OPTIMIZER." + name, "tf.keras.optimizers." + ("SGD()" if name == "momentum" else "Adam()"))
    for name in ("lr", "learning_rate", "decay", "iterations", "beta_1", "beta_2", "momentum")
)

# They change the whole process, or need a graph that is finalized.
NEVER_CALLED = {
    "enable_eager_execution",
    "keras.backend.set_learning_phase",
    "keras.backend.set_session",
    "reset_default_graph",
    "keras.backend.clear_session",
    "SESSION.should_stop",
    "train.Supervisor",
    "SUPERVISOR.managed_session",
    "SUPERVISOR.prepare_or_wait_for_session",
}


def _each(table):
    return {name: value for names, value in table.items() for name in names.split()}


# A required parameter gets the value for its name, else each of these in turn.
FALLBACKS = ["matrix", "vector", "pictures", "picture", "ints", "truths", "text", "texts", "waves"]
BY_PARAMETER = _each(
    {
        "axis dim dimension seq_axis seq_dim offset_height offset_width pos num_lower": "0",
        "num_upper num_samples k depth num_classes num_segments num num_rows count n rep": "2",
        "batch_size buffer_size capacity units filters num_outputs num_buckets decay_steps": "2",
        "target_height target_width num_epochs record_bytes num_shards block_size len": "2",
        "kernel_size pool_size min_after_dequeue max_output_size num_records index shift": "1",
        "num_or_size_splits num_partitions seed global_step repeats limit": "2",
        "learning_rate keep_prob decay_rate decay momentum central_fraction delta lower": "0.5",
        "max_delta contrast_factor saturation_factor clip_norm clip_value_min scale": "0.5",
        "upper max_val clip_value_max variance_epsilon pos_weight": "1.0",
        "dtype out_type dtypes type": "tf.int32",
        "shape size dims multiples dense_shape": "[2, 2]",
        "indices ids segment_ids partitions perm": "ints",
        "name key message scope name_or_scope prefix pattern rewrite filename save_path": "'a'",
        "condition mask": "truths",
        "ref variable var": "variable",
        "var_list": "[variable]",
        "loss": "loss",
        "sess session": "sess",
        "dataset": "dataset",
        "queue": "queue",
        "sp_input sp_a hypothesis truth": "sparse",
        "padding": "'SAME'",
        "strides ksize ksizes rates": "[1, 1, 1, 1]",
        "fn map_func func": "lambda x: x",
    }
)


# Where those do not fit.
ARGUMENTS = _each(
    {
        "add_n accumulate_n stack group tuple identity_n global_norm meshgrid control_dependencies "
        "GRAPH.control_dependencies keras.backend.stack keras.backend.concatenate "
        "train.slice_input_producer": "[matrix, matrix]",
        "constant convert_to_tensor Variable keras.backend.constant keras.backend.variable "
        "make_tensor_proto distributions.Bernoulli": "1.0",
        "count_nonzero distributions.Categorical VARIABLE.assign_add VARIABLE.assign_sub": "vector",
        "string_to_number strings.to_number strings.split": "texts",
        "string_join strings.join summary.merge": "[text, text]",
        "range keras.backend.arange data.Dataset.range": "3",
        "nn.bias_add": "matrix, vector",
        "nn.xw_plus_b": "matrix, matrix, vector",
        "hessians": "loss, variable",
        "OPTIMIZER.get_gradients": "loss, [variable]",
        "contrib.deprecated.scalar_summary": "'a', scalar",
        "contrib.deprecated.histogram_summary": "'a', vector",
        "contrib.deprecated.image_summary": "'a', pictures",
        "image.sample_distorted_bounding_box": "[4, 4, 3], [[[0.0, 0.0, 1.0, 1.0]]]",
        "verify_tensor_all_finite": "matrix, 'a'",
        "signal.stft signal.frame": "tf.ones([8]), 4, 2",
        "signal.overlap_and_add": "matrix, 1",
        "signal.inverse_stft": "waves, 2, 1",
        "signal.hamming_window signal.hann_window": "4",
        "math.polyval": "[matrix], matrix",
        "linalg.matvec": "matrix, vector",
        "nn.relu_layer": "matrix, matrix, vector",
        "nn.weighted_moments": "matrix, [0], matrix",
        "nn.max_pool1d nn.avg_pool1d": "sequences, 1, 1, 'SAME'",
        "sparse_maximum sparse_minimum": "sparse, sparse",
        "sparse_retain": "sparse, [True]",
        "sparse_to_indicator": "sparse, 4",
        "distributions.Beta": "vector, vector",
        "concat": "[matrix, matrix], 0",
        "clip_by_global_norm": "[matrix], 1.0",
        "tensordot losses.cosine_distance": "matrix, matrix, 1",
        "nn.weighted_cross_entropy_with_logits": "matrix, matrix, 1.0",
        "nn.moments reverse reverse_v2": "matrix, [0]",
        "expand_dims": "matrix, 0",
        "keras.backend.squeeze": "grey, 3",
        "keras.backend.permute_dimensions": "matrix, [1, 0]",
        "keras.backend.clip": "matrix, 0.0, 1.0",
        "nn.dropout": "matrix, 0.5",
        "scalar_mul": "2.0, matrix",
        "einsum": "'ij->ji', matrix",
        "linspace lin_space": "0.0, 1.0, 3",
        "slice strided_slice": "vector, [0], [1]",
        "pad": "vector, [[1, 1]]",
        "scatter_nd": "[[0]], [1.0], [2]",
        "scatter_nd_update scatter_nd_add": "variable, [[0]], [1.0]",
        "dynamic_stitch": "[ints], [vector]",
        "reverse_sequence": "matrix, ints, 1",
        "batch_to_space space_to_batch": "tf.ones([4, 2, 2, 1]), [[0, 0], [0, 0]], 2",
        "depth_to_space": "tf.ones([1, 2, 2, 4]), 2",
        "extract_image_patches": "pictures, [1] * 4, [1] * 4, [1] * 4, 'SAME'",
        "nn.in_top_k keras.backend.in_top_k": "matrix, ints, 1",
        "nn.softmax_cross_entropy_with_logits nn.sigmoid_cross_entropy_with_logits": (
            "labels=matrix, logits=matrix"
        ),
        "nn.sparse_softmax_cross_entropy_with_logits": "labels=ints, logits=matrix",
        "losses.sparse_softmax_cross_entropy keras.backend.sparse_categorical_crossentropy": (
            "ints, matrix"
        ),
        "nn.conv2d nn.depthwise_conv2d": "pictures, kernel, [1] * 4, 'SAME'",
        "nn.separable_conv2d": "grey, tf.ones([1, 1, 1, 3]), kernel, [1] * 4, 'SAME'",
        "nn.conv2d_transpose": "pictures, kernel, [2, 4, 4, 3], [1] * 4, 'SAME'",
        "nn.atrous_conv2d": "pictures, kernel, 1, 'SAME'",
        "nn.convolution": "pictures, kernel, 'SAME'",
        "nn.conv1d": "sequences, kernel[0], 1, 'SAME'",
        "nn.conv3d": "volumes, kernel[None], [1] * 5, 'SAME'",
        "nn.max_pool3d nn.avg_pool3d": "volumes, [1] * 5, [1] * 5, 'SAME'",
        "nn.pool": "pictures, [1, 1], 'MAX', 'SAME'",
        "keras.backend.conv2d": "pictures, kernel",
        "keras.backend.pool2d": "pictures, (2, 2)",
        "keras.backend.resize_images": "pictures, 2, 2, 'channels_last'",
        "layers.max_pooling2d layers.average_pooling2d": "pictures, 2, 2",
        "layers.conv3d": "volumes, 2, 1",
        "nn.ctc_loss": "sparse, sequences, ints",
        "nn.ctc_greedy_decoder nn.ctc_beam_search_decoder keras.backend.ctc_decode": (
            "sequences, ints"
        ),
        "keras.backend.ctc_batch_cost": "matrix, sequences, ints[:, None], ints[:, None]",
        "train.piecewise_constant": "counter, [1], [0.5, 0.1]",
        "SparseTensor": "[[0]], [1], [2]",
        "sparse_add": "sparse, sparse",
        "sparse_concat": "0, [sparse, sparse]",
        "sparse_tensor_dense_matmul": "sparse, ints[:, None]",
        "cond": "truths[0], lambda: vector, lambda: vector",
        "case": "[(truths[0], lambda: vector)], lambda: vector",
        "while_loop": "lambda i: i < 2, lambda i: i + 1, [0]",
        "scan foldl foldr": "tf.add, vector",
        "decode_raw": "text, tf.uint8",
        "decode_csv": "text, [[0]]",
        "parse_single_example": "text, features",
        "parse_example": "texts, features",
        "image.pad_to_bounding_box": "picture, 0, 0, 8, 8",
        "image.grayscale_to_rgb": "grey",
        "image.ssim": "tf.ones([16, 16, 1]), tf.ones([16, 16, 1]), 1.0",
        "image.non_max_suppression": "tf.ones([2, 4]), vector, 1",
        "image.encode_jpeg image.encode_png": "pixels",
        "image.crop_and_resize": "pictures, tf.ones([2, 4]), ints, [2, 2]",
        "image.draw_bounding_boxes": "pictures, tf.ones([2, 1, 4])",
        "Print Assert": "truths[0], [vector]",
        "py_func py_function numpy_function": "abs, [vector], tf.float32",
        "count_up_to": "counter, 2",
        "keras.backend.update keras.backend.update_add keras.backend.update_sub": (
            "variable, vector"
        ),
        "keras.backend.function": "[tf.placeholder(tf.float32)], [vector]",
        "keras.backend.set_value": "variable, [0.0, 1.0]",
        "keras.backend.batch_set_value": "[(variable, [0.0, 1.0])]",
        "keras.backend.batch_get_value train.Saver": "[variable]",
        "keras.Input keras.layers.Input TENSOR.set_shape": "[2]",
        "get_variable get_local_variable": "'a', [2]",
        "nn.dynamic_rnn": "cell, sequences, dtype=tf.float32",
        "nn.static_rnn": "cell, [matrix], dtype=tf.float32",
        "train.batch": "[vector], 2",
        "train.shuffle_batch": "[vector], 2, 4, 1",
        "train.global_step": "sess, counter",
        "train.write_graph": "tf.get_default_graph(), '.', 'graph.pb'",
        "train.latest_checkpoint compat.as_str compat.as_bytes compat.as_text MODEL.save_weights": (
            "'a.h5'"
        ),
        "add_to_collections": "['a'], vector",
        "as_dtype VarLenFeature": "tf.int64",
        "FixedLenFeature FixedLenSequenceFeature": "[], tf.int64",
        "TENSOR.eval VARIABLE.eval OPERATION.run": "session=sess",
        "VARIABLE.load": "[0.0, 1.0], sess",
        "SESSION.run SESSION.make_callable": "vector",
        "SAVER.save": "sess, './model'",
        "SAVER.restore": "sess, saver.save(sess, './model')",
        "GRAPH.get_tensor_by_name": "vector.name",
        "GRAPH.get_operation_by_name": "vector.op.name",
        "OPTIMIZER.apply_gradients": "[(vector, variable)]",
        "data.Dataset.zip": "(dataset, dataset)",
        "DATASET.concatenate": "dataset",
        "DATASET.padded_batch": "2, []",
        "DATASET.filter": "lambda x: x > 0",
        "DATASET.flat_map": "tf.data.Dataset.range",
        "DATASET.interleave": "tf.data.Dataset.range, 2",
        "WRITER.add_summary": "tf.Summary()",
        "WRITER.add_graph": "tf.get_default_graph()",
        "MODEL.predict MODEL.predict_on_batch MODEL.predict_classes MODEL.predict_proba": "rows",
        "MODEL.fit MODEL.evaluate MODEL.train_on_batch MODEL.test_on_batch": "rows, rows",
        "MODEL.set_weights": "[rows, rows[0]]",
        "MODEL.get_layer": "index=0",
        "losses.get_total_loss": "tf.losses.add_loss(scalar)",
    }
)

# Where a run needs more than building does, or a feedable parameter is optional.
ARGUMENTS_TO_RUN = _each(
    {
        "nn.in_top_k": ["matrix, ints, 1", "ints, matrix, 1"],
        "cholesky": ["tf.eye(2)"],
        "read_file": ["tf.constant(tf.__file__)"],
        "summary.scalar": ["'a', scalar"],
        "where": ["truths, vector, vector"],
        "random_normal truncated_normal random.normal random.truncated_normal random_uniform "
        "random.uniform": ["[2], 0.0, 1.0"],
        "string_to_number strings.to_number": ["tf.constant(['1', '2'])"],
        "decode_base64": ["tf.constant('YQ')"],
        "image.decode_jpeg image.decode_png image.decode_gif image.decode_image": [
            "tf.image.encode_png(pixels)"
        ],
        "decode_csv": ["tf.constant('1'), [[0]]"],
    }
)
