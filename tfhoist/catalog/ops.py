"""Functions that build ops which may be built once and run many times."""

from __future__ import annotations

from functools import partial

from tfhoist.catalog.model import Effect, Kind, Topic, symbols

_pure = partial(symbols, effect=Effect.PURE)
_loose = partial(_pure, any_shape=True)
_elementwise = partial(_loose, keeps_dtype=True)
_same_dtype = partial(_pure, keeps_dtype=True)
_several = partial(_pure, result=Kind.LIST, element=Kind.TENSOR)
_random = partial(symbols, effect=Effect.RANDOM)
_stateful = partial(symbols, effect=Effect.STATEFUL)

ARITHMETIC = [
    *_elementwise(
        "abs acos acosh asin asinh atan atanh ceil cos cosh digamma erf erfc exp expm1 floor "
        "lgamma log log1p log_sigmoid negative reciprocal rint round rsqrt sigmoid sign sin sinh "
        "sqrt square tan tanh nn.sigmoid nn.tanh",
        signature="x:own",
    ),
    *_elementwise(
        "nn.relu nn.relu6 nn.elu nn.selu nn.softplus nn.softsign", signature="features:own"
    ),
    *_elementwise(
        "add subtract multiply div maximum minimum pow squared_difference floordiv mod floormod",
        signature="x:peer y:peer",
    ),
    *_loose(
        "equal not_equal less less_equal greater greater_equal logical_and logical_or truediv",
        signature="x:peer y:peer",
    ),
    *_loose(
        "logical_not is_nan is_inf is_finite cast to_float to_double to_int32 to_int64",
        signature="x:own dtype",
    ),
    *_elementwise(
        "reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_any reduce_all",
        signature="input_tensor:own",
    ),
    *_loose("argmax argmin arg_max arg_min", signature="input:own"),
    *_loose("count_nonzero", signature="input_tensor:own"),
    *_elementwise("cumsum cumprod", signature="x:own"),
    *_elementwise("nn.l2_loss", signature="t:own"),
    *_elementwise("clip_by_value", signature="t:peer clip_value_min:peer clip_value_max:peer"),
    *_same_dtype("nn.softmax nn.log_softmax", signature="logits:own"),
    *_same_dtype("nn.leaky_relu", signature="features:own"),
    *_same_dtype("nn.l2_normalize", signature="x:own"),
    *_same_dtype("norm", signature="tensor:own"),
    *_same_dtype("clip_by_norm", signature="t:own"),
    *_same_dtype("reduce_logsumexp", signature="input_tensor:own"),
    *_same_dtype("reduce_std reduce_variance", under="math", signature="input_tensor:own"),
    *_same_dtype("matmul tensordot", signature="a:peer b:peer"),
    *_same_dtype("nn.bias_add", signature="value:peer bias:peer"),
    *_same_dtype("nn.conv2d", signature="input:peer filter:peer"),
    *_same_dtype("nn.max_pool nn.avg_pool", signature="value:own"),
    *_pure("nn.moments", result=Kind.TUPLE, element=Kind.TENSOR, signature="x:own"),
    *_pure("nn.top_k", result=Kind.TUPLE, element=Kind.TENSOR, signature="input:own"),
    *_pure("nn.in_top_k", signature="predictions:float32 targets:own"),
    *_pure(
        "nn.softmax_cross_entropy_with_logits nn.sigmoid_cross_entropy_with_logits "
        "nn.sparse_softmax_cross_entropy_with_logits",
        signature="_sentinel labels:own logits:own",
    ),
    *_pure("nn.softmax_cross_entropy_with_logits_v2", signature="labels:own logits:own"),
    *_pure("confusion_matrix", signature="labels:own predictions:own"),
    *_pure("add_n", signature="inputs:peers"),
    *_pure(
        "accumulate_n angle bincount complex conj cross einsum fft fft2d global_norm "
        "histogram_fixed_width ifft ifft2d imag logical_xor matrix_band_part matrix_solve real "
        "saturate_cast scalar_mul segment_max segment_mean segment_min segment_sum "
        "unsorted_segment_sum edit_distance linalg.solve linalg.band_part nn.atrous_conv2d "
        "nn.batch_normalization nn.conv1d nn.conv2d_transpose nn.conv3d nn.convolution nn.crelu "
        "nn.depthwise_conv2d nn.local_response_normalization nn.lrn nn.max_pool3d nn.avg_pool3d "
        "nn.pool nn.separable_conv2d nn.weighted_cross_entropy_with_logits nn.xw_plus_b "
        "nn.ctc_loss"
    ),
    *_several(
        "gradients hessians clip_by_global_norm svd qr self_adjoint_eig nn.ctc_greedy_decoder "
        "nn.ctc_beam_search_decoder"
    ),
    *_pure(
        "exponential_decay inverse_time_decay natural_exp_decay polynomial_decay cosine_decay",
        under="train",
        signature="learning_rate:own global_step:own",
    ),
    *_pure("train.piecewise_constant"),
    *_loose("divide realdiv div_no_nan", signature="x:peer y:peer"),
    *_loose("atan2", signature="y:peer x:peer"),
    *_pure(
        "cholesky diag diag_part matrix_determinant matrix_diag matrix_diag_part matrix_inverse "
        "matrix_transpose trace linalg.det linalg.inv nn.zero_fraction",
        signature="input:own",
    ),
]

ARRAYS = [
    *_loose("constant convert_to_tensor", signature="value:constant dtype"),
    *_elementwise("identity stop_gradient expand_dims", signature="input:own"),
    *_elementwise("reshape reverse", signature="tensor:own"),
    *_elementwise("transpose", signature="a:own"),
    *_elementwise("tile", signature="input:own"),
    *_elementwise("gather", signature="params:own indices:index"),
    *_loose("one_hot", signature="indices:index"),
    *_same_dtype("gather_nd", signature="params:own indices:index"),
    *_same_dtype("nn.embedding_lookup", signature="params ids:index"),
    *_same_dtype("squeeze", signature="input:own"),
    *_same_dtype("slice", signature="input_:own begin:index"),
    *_same_dtype("pad", signature="tensor:own"),
    *_same_dtype("boolean_mask", signature="tensor:own mask:own"),
    *_pure("zeros_like ones_like", signature="tensor:own"),
    *_pure("shape size rank", signature="input:own"),
    *_pure("sort argsort", signature="values:own"),
    *_pure("concat stack", signature="values:peers"),
    *_pure("where", signature="condition:own x:peer y:peer"),
    *_several("split unstack", signature="value:own"),
    *_several("unique unique_with_counts", signature="x:own"),
    *_several("meshgrid dynamic_partition setdiff1d tuple identity_n"),
    *_pure(
        "zeros ones fill eye range linspace lin_space placeholder placeholder_with_default "
        "sparse_placeholder batch_gather batch_to_space bitcast broadcast_to check_numerics "
        "depth_to_space dynamic_stitch ensure_shape extract_image_patches repeat reverse_sequence "
        "reverse_v2 roll scatter_nd sequence_mask space_to_batch space_to_depth strided_slice "
        "SparseTensor sparse_tensor_to_dense sparse_to_dense sparse_tensor_dense_matmul "
        "sparse_add sparse_concat sparse_reorder sparse_reshape sparse.to_dense "
        "cond case map_fn scan foldl foldr while_loop"
    ),
    *_loose("group", result=Kind.OPERATION),
    *_pure("no_op", result=Kind.OPERATION),
    *_pure(
        "variables_initializer initialize_variables", result=Kind.OPERATION, topic=Topic.INITIALIZER
    ),
    *_pure("summary.merge", topic=Topic.SUMMARY),
    *_pure("is_variable_initialized"),
]

TEXT_AND_IMAGES = [
    *_loose("read_file", signature="filename:text"),
    *_loose("string_to_number", signature="string_tensor:text"),
    *_loose("strings.to_number", signature="input:text"),
    *_loose("decode_raw", signature="input_bytes:text"),
    *_loose("string_to_hash_bucket_fast decode_base64 encode_base64", signature="input:text"),
    *_loose("strings.length strings.strip", signature="input:text"),
    *_loose("as_string", signature="input:own"),
    *_pure("string_split", signature="source:text"),
    *_several("decode_csv", signature="records:text"),
    *_pure(
        "parse_single_example parse_example",
        result=Kind.DICT,
        element=Kind.TENSOR,
        signature="serialized:text",
    ),
    *_pure(
        "string_join string_strip substr reduce_join regex_replace parse_tensor serialize_tensor "
        "strings.join strings.split"
    ),
    *_loose(
        "decode_jpeg decode_png decode_gif decode_bmp decode_image",
        under="image",
        signature="contents:text",
    ),
    *_pure(
        "convert_image_dtype per_image_standardization flip_left_right flip_up_down rot90 "
        "transpose_image central_crop crop_to_bounding_box pad_to_bounding_box "
        "resize_image_with_crop_or_pad resize_with_crop_or_pad resize_image_with_pad "
        "adjust_brightness adjust_gamma adjust_hue adjust_saturation",
        under="image",
        signature="image:own dtype",
    ),
    *_pure(
        "resize resize_images resize_area resize_bicubic resize_bilinear resize_nearest_neighbor "
        "rgb_to_grayscale grayscale_to_rgb rgb_to_hsv hsv_to_rgb adjust_contrast total_variation",
        under="image",
        signature="images:own",
    ),
    *_pure("image.psnr", signature="a:own b:own"),
    *_pure("image.ssim", signature="img1:own img2:own"),
    *_pure("image.non_max_suppression", signature="boxes:float32 scores:float32"),
    *_pure("encode_jpeg encode_png", under="image", signature="image:own"),
    *_pure("crop_and_resize draw_bounding_boxes", under="image"),
]

RANDOM = [
    *_random(
        "random_normal truncated_normal random.normal random.truncated_normal",
        signature="shape mean:float32 stddev:float32 dtype seed",
    ),
    *_random(
        "random_uniform random.uniform", signature="shape minval:float32 maxval:float32 dtype seed"
    ),
    *_random("random_shuffle random.shuffle", signature="value:own seed"),
    *_random("random_crop image.random_crop", signature="value:own size seed"),
    *_random("multinomial", signature="logits:own num_samples seed"),
    *_random("random.categorical", signature="logits:own num_samples dtype seed"),
    *_random("nn.dropout", signature="x:peer keep_prob:peer noise_shape seed name rate:peer"),
    *_random(
        "random_flip_left_right random_flip_up_down", under="image", signature="image:own seed"
    ),
    *_random("random_brightness random_hue", under="image", signature="image:own max_delta seed"),
    *_random(
        "random_contrast random_saturation", under="image", signature="image:own lower upper seed"
    ),
]

STATEFUL = [
    *_stateful(
        "assign assign_add assign_sub",
        signature="ref:peer value:peer",
        any_shape=True,
        keeps_dtype=True,
        topic=Topic.ASSIGN,
    ),
    *_stateful(
        "scatter_update scatter_add scatter_sub scatter_nd_update scatter_nd_add",
        signature="ref:peer indices:index updates:peer",
        any_shape=True,
    ),
    *_stateful("write_file", result=Kind.OPERATION, signature="filename:text contents:text"),
    *_stateful("print Assert", result=Kind.OPERATION),
    *_stateful("Print py_func py_function numpy_function matching_files count_up_to"),
]

_K = "keras.backend"
KERAS_BACKEND = [
    *_elementwise(
        "abs exp log square sigmoid tanh sign round cos sin", under=_K, signature="x:own"
    ),
    *_elementwise("sum max min prod flatten", under=_K, signature="x:own"),
    *_loose("argmax argmin cast", under=_K, signature="x:own dtype"),
    *_pure(
        "mean std var sqrt softmax relu clip l2_normalize reshape expand_dims squeeze transpose "
        "permute_dimensions any all pow batch_flatten cumsum softplus",
        under=_K,
        signature="x:own",
    ),
    *_loose(
        "equal not_equal greater greater_equal less less_equal maximum minimum",
        under=_K,
        signature="x:peer y:peer",
    ),
    *_pure("dot batch_dot", under=_K, signature="x:peer y:peer"),
    *_pure("gather", under=_K, signature="reference:own indices:index"),
    *_pure("one_hot", under=_K, signature="indices:index"),
    *_loose("constant", under=_K, signature="value:constant dtype"),
    *_pure(
        "binary_crossentropy categorical_crossentropy sparse_categorical_crossentropy concatenate "
        "stack tile repeat arange conv2d pool2d placeholder shape stop_gradient switch in_top_k "
        "ones_like zeros_like resize_images ctc_batch_cost",
        under=_K,
    ),
    *_several("gradients ctc_decode", under=_K),
    *_pure("function", under=_K, result=Kind.CALLABLE),
    *_stateful(
        "update update_add update_sub", under=_K, signature="x:peer new_x:peer", any_shape=True
    ),
    *_random("random_normal random_uniform", under=_K, signature="shape low high dtype seed"),
    *_pure(
        "mean_squared_error mean_absolute_error categorical_crossentropy binary_crossentropy",
        under="keras.losses",
    ),
]

DATASETS = [
    *_pure(
        "from_tensor_slices from_tensors",
        under="data.Dataset",
        result=Kind.DATASET,
        signature="tensors:rows",
    ),
    *_pure("range zip", under="data.Dataset", result=Kind.DATASET),
    *_pure(
        "TFRecordDataset TextLineDataset FixedLengthRecordDataset",
        under="data",
        result=Kind.DATASET,
        signature="filenames:text",
    ),
]

OPS = [*ARITHMETIC, *ARRAYS, *TEXT_AND_IMAGES, *RANDOM, *STATEFUL, *KERAS_BACKEND, *DATASETS]
