"""TensorFlow's queue API: what each call is for, and its parameters in order."""

from __future__ import annotations

import re

from tfhoist.catalog.history import Version

_EPOCHS = "num_epochs shuffle seed capacity shared_name name"
_OPTIONS = "enqueue_many shapes dynamic_pad allow_smaller_final_batch shared_name name"
_SHUFFLED = "seed enqueue_many shapes allow_smaller_final_batch shared_name name"
_MIXING = "batch_size capacity min_after_dequeue"

PRODUCERS = {
    "string_input_producer": f"string_tensor {_EPOCHS} cancel_op",
    "input_producer": (
        "input_tensor element_shape num_epochs shuffle seed capacity shared_name summary_name "
        "name cancel_op"
    ),
    "range_input_producer": f"limit {_EPOCHS}",
    "slice_input_producer": f"tensor_list {_EPOCHS}",
}
READERS = {
    "TFRecordReader": "name options",
    "TextLineReader": "skip_header_lines name",
    "WholeFileReader": "name",
    "FixedLengthRecordReader": "record_bytes header_bytes footer_bytes hop_bytes name encoding",
    "IdentityReader": "name",
    "LMDBReader": "name options",
}
QUEUES = {
    "FIFOQueue": "capacity dtypes shapes names shared_name name",
    "PaddingFIFOQueue": "capacity dtypes shapes names shared_name name",
    "RandomShuffleQueue": "capacity min_after_dequeue dtypes shapes names seed shared_name name",
}
BUCKETING = "bucket_by_sequence_length"
BATCHERS = {
    "batch": f"tensors batch_size num_threads capacity {_OPTIONS}",
    "maybe_batch": f"tensors keep_input batch_size num_threads capacity {_OPTIONS}",
    "batch_join": f"tensors_list batch_size capacity {_OPTIONS}",
    "maybe_batch_join": f"tensors_list keep_input batch_size capacity {_OPTIONS}",
    "shuffle_batch": f"tensors {_MIXING} num_threads {_SHUFFLED}",
    "maybe_shuffle_batch": f"tensors {_MIXING} keep_input num_threads {_SHUFFLED}",
    "shuffle_batch_join": f"tensors_list {_MIXING} {_SHUFFLED}",
    "maybe_shuffle_batch_join": f"tensors_list {_MIXING} keep_input {_SHUFFLED}",
    BUCKETING: (
        "input_length tensors batch_size bucket_boundaries num_threads capacity bucket_capacities "
        "shapes dynamic_pad allow_smaller_final_batch keep_input shared_name name"
    ),
}
PROVIDER = "DatasetDataProvider"
PROVIDERS = {
    PROVIDER: (
        "dataset num_readers reader_kwargs shuffle num_epochs common_queue_capacity "
        "common_queue_min record_key seed scope"
    )
}
UNPLAIN_HANDLERS = ("SparseTensor", "LookupTensor", "ItemHandlerCallback")
"""Slim's item handlers that give a SparseTensor, use a table, or run the program's own code."""
PLUMBING = {
    "QueueRunner": "queue enqueue_ops",
    "add_queue_runner": "qr",
    "prefetch_queue": "tensors capacity num_threads dynamic_pad shared_name name",
    "_as_tensor_list": "tensors",
    "_validate": "tensor_list",
    "_validate_keep_input": "keep_input enqueue_many",
    "_store_sparse_tensors": "tensor_list enqueue_many keep_input shared_map_ops",
    "_dtypes": "tensor_list_list",
    "_shapes": "tensor_list_list shapes enqueue_many",
    "_enqueue": "queue tensor_list threads enqueue_many keep_input",
    "_restore_sparse_tensors": "stored_list sparse_info_list",
    "_as_original_type": "original_tensors tensor_list",
}
METHODS = {
    "read": "queue name",
    "read_up_to": "queue num_records name",
    "dequeue": "name",
    "dequeue_many": "n name",
    "dequeue_up_to": "n name",
    "enqueue": "vals name",
    "enqueue_many": "vals name",
    "create_threads": "sess coord daemon start",
}
PARSERS = {
    "parse_single_example": "serialized features name example_names",
    "parse_example": "serialized features name example_names",
    "parse_single_sequence_example": "serialized context_features sequence_features",
    "decode_csv": "records record_defaults",
    "VarLenFeature": "dtype",
    "SparseFeature": "index_key value_key dtype",
    "FixedLenFeature": "shape dtype",
    "FixedLenSequenceFeature": "shape dtype",
}
OTHERS = {
    "TFRecordOptions": "compression_type",
    "match_filenames_once": "pattern name",
    "constant": "value",
    "convert_to_tensor": "value",
    "cast": "x dtype",
}
PIPELINE_CALLS = {**PRODUCERS, **READERS, **QUEUES, **BATCHERS, **PROVIDERS, **PLUMBING}
SIGNATURES = {
    name: tuple(parameters.split())
    for name, parameters in {**PIPELINE_CALLS, **METHODS, **PARSERS, **OTHERS}.items()
}

ADD_RUNNERS = frozenset(
    {*PRODUCERS, *BATCHERS, PROVIDER, "prefetch_queue", "add_queue_runner", "_enqueue"}
)
"""The calls whose threads `start_queue_runners` starts."""
MANAGED_SESSIONS = frozenset(
    {"MonitoredTrainingSession", "MonitoredSession", "SingularMonitoredSession"}
    | {"Supervisor", "Estimator", "train_and_evaluate", "evaluation_loop", "evaluate_once"}
)
"""What initializes the tables and starts the queue runners by itself."""
MANAGED_TRAINING = "slim.learning.train"
"""It does so too, through a Supervisor."""

GATHERS_A_LIST = ("get_collection", "get_collection_ref")
SUMMARY_HELPERS = frozenset(
    "add_scalar_summary add_histogram_summary add_image_summary add_zero_fraction_summary".split()
)
"""Slim's functions that always add a summary to the default collection."""
_COLLECTIONS_POSITIONS = {"scalar": 2, "histogram": 2, "text": 2, "image": 3, "audio": 4}

# Text that a file with a part of a pipeline holds.
HINTS = (
    "input_producer",
    "Queue",
    "Reader",
    "queue",
    "batch_join",
    BUCKETING,
    PROVIDER,
    "shuffle_batch",
    "maybe_batch",
    "train.batch",
    "import batch",
    "_sparse_tensors",
)
SHUFFLING = frozenset(
    {"RandomShuffleQueue", "shuffle_batch", "shuffle_batch_join"}
    | {"maybe_shuffle_batch", "maybe_shuffle_batch_join"}
)
OTHER_QUEUES = frozenset(
    "PriorityQueue QueueBase ParallelReader parallel_read single_pass_read "
    "read_batch_examples read_batch_features read_batch_record_features read_keyed_batch_examples "
    "read_keyed_batch_features numpy_input_fn pandas_input_fn generator_input_fn enqueue_data "
    "FeedingQueueRunner bucket batch_sequences_with_states "
    "SequenceQueueingStateSaver stratified_sample rejection_sample import_meta_graph "
    "queue_parsed_features limit_epochs".split()
)
"""Calls that keep queues of their own, or state that is set up with them."""
PACKAGES_WITHOUT_QUEUES = frozenset(
    "tensorflow tf_slim keras tensorboard tensorboardX "  # Their queue calls are known by name.
    "numpy scipy pandas sklearn skimage sympy numba statsmodels networkx joblib h5py tables lmdb "
    "matplotlib mpl_toolkits pylab seaborn plotly visdom IPython PIL Image cv2 imageio imgaug png "
    "moviepy skvideo pygame pycocotools pydensecrf dlib shapely nibabel SimpleITK pydicom "
    "librosa soundfile pydub python_speech_features nltk jieba gensim regex unidecode inflect "
    "sentencepiece editdistance Levenshtein six future past builtins absl gflags click docopt "
    "tqdm progressbar coloredlogs colorlog colorama termcolor tabulate prettytable easydict yaml "
    "toml simplejson ujson msgpack lxml bs4 requests psutil dateutil natsort ipdb "
    "rarfile wget xlrd openpyxl dill cloudpickle attrdict munch pytz setuptools pkg_resources "
    "google caffe torch torchvision mxnet theano chainer gym "
    "distutils imp imghdr sndhdr cgi audioop asyncore pipes "  # Python 3.12 and 3.13 dropped these.
    "cPickle Queue StringIO cStringIO ConfigParser urllib2 urlparse commands __builtin__".split()
)
"""Any other package may start queues of its own."""
HARMLESS_CONTEXTS = ("name_scope", "op_scope", "device", "variable_scope")
"""Blocks that change nothing in what their ops compute."""

# The first release with each thing that a conversion may write.
FIRST_WITH_DATASETS: Version = (1, 4)
FIRST_WITH_SPARSE_ELEMENTS: Version = (1, 9)
FIRST_WITH_SHUFFLED_LISTING: Version = (1, 9)
FIRST_WITH_DROP_REMAINDER: Version = (1, 10)
FIRST_WITH_INIT_SCOPE: Version = (1, 11)
FIRST_WITH_EXPERIMENTAL: Version = (1, 12)
FIRST_WITH_AUTOTUNE: Version = (1, 13)
FIRST_WITH_RECORD_ELEMENTS: Version = (1, 13)
FIRST_WITH_TABLES_IN_MAPS: Version = (1, 15)

# Ops whose result for a batch is the batch of their results.
ROWWISE = frozenset(
    {"cast", "identity", "to_float", "to_double", "to_int32", "to_int64", "abs", "negative"}
    | {"logical_not", "square"}
)
STATELESS = frozenset(
    "constant convert_to_tensor range cast reshape matching_files zeros ones fill one_hot stack "
    "concat expand_dims squeeze size shape transpose string_join to_float to_int32 to_int64 "
    "placeholder_with_default zeros_like ones_like add subtract multiply divide div "
    "maximum minimum floor ceil sqrt square tile slice strided_slice gather pad split unstack "
    "reduce_sum reduce_mean reduce_max reduce_min reduce_prod argmax clip_by_value "
    "resize_bilinear resize_nearest_neighbor".split()
)
"""Ops that a one-shot iterator can capture. An `identity` mostly waits for an assert."""
RANDOM = re.compile(r"random|truncated_normal|multinomial|categorical|dropout|sample_distorted")
VOLATILE = re.compile(rf"{RANDOM.pattern}|py_func|numpy_function|timestamp|assign|count_up_to")
MAKES_TABLE = re.compile(r"(Hash|Vocabulary)Table|table_from_|IdTableWithHashBuckets")
MAKES_SPARSE = re.compile(
    r"^(SparseTensor|string_split|strings\.split)$|dense_to_sparse|sparse\.from_dense"
    r"|ctc_label_dense_to_sparse|deserialize_(many_)?sparse"
)
MAKES_DENSE = re.compile(
    r"to_dense|to_indicator|dense_matmul|reduce_(sum|max)$|lookup_sparse|(?<!de)serialize_"
)
GIVES_LIST = frozenset({"split", "unstack", "decode_csv", "dynamic_partition", "meshgrid"})
GIVES_STRUCTURE = re.compile(r"^(cond|case|while_loop|map_fn|scan|py_func\w*|numpy_function)$")

_NAMESPACE = re.compile(r"(^|\.)(train|input|queue_runner\w*)$")


def collections_position(dotted: str) -> int | None:
    """Where a summary of TensorFlow 0 or 1 takes its `collections`. None for other functions."""
    *packages, name = dotted.split(".")
    # The summaries of tf.contrib.summary and of TensorFlow 2 go to a writer.
    is_collected = packages[-1:] == ["summary"] and not {"contrib", "v2"} & {*packages}
    if is_collected or name.endswith("_summary"):
        return _COLLECTIONS_POSITIONS.get(name.removesuffix("_summary"))
    return None


def short_name(dotted: str) -> str:
    """The key in SIGNATURES of a function under any of its spellings, or the empty string."""
    namespace, _, name = dotted.rpartition(".")
    is_common_word = name == "batch" or name.startswith("_")
    if name == BUCKETING:
        # tf.data has a function of this name too.
        return name if "training" in namespace else ""
    if name in METHODS or (is_common_word and not _NAMESPACE.search(namespace)):
        return ""
    return name if name in SIGNATURES and not namespace.startswith(("keras", "raw_ops")) else ""
