"""What traces on TensorFlow 2, and how Keras's one-batch methods stand to its whole-data ones."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class BatchMethod:
    """A method of a Keras model that builds a pipeline, and the one that needs none."""

    replacement: str
    parameters: tuple[str, ...]
    """In the order of the method that builds the pipeline."""
    kept: tuple[str, ...]
    """The parameters that the replacement has too."""
    hooks: tuple[str, ...]
    """Methods that get their data in another form from the replacement, or are not called."""


BATCH_METHODS = {
    "predict": BatchMethod(
        "predict_on_batch",
        ("x", "batch_size", "verbose", "steps", "callbacks"),
        ("x",),
        ("predict", "predict_on_batch", "predict_step", "make_predict_function"),
    ),
    "fit": BatchMethod(
        "train_on_batch",
        ("x", "y", "batch_size", "epochs", "verbose", "callbacks", "validation_split"),
        ("x", "y", "sample_weight", "class_weight"),
        ("fit", "train_on_batch", "train_step", "compute_loss", "make_train_function"),
    ),
    "evaluate": BatchMethod(
        "test_on_batch",
        ("x", "y", "batch_size", "verbose", "sample_weight", "steps", "callbacks"),
        ("x", "y", "sample_weight", "return_dict"),
        ("evaluate", "test_on_batch", "test_step", "compute_loss", "make_test_function"),
    ),
}
DEFAULT_BATCH_SIZE = 32

# Methods that Keras calls inside a trace of its own.
TRACED_BY_KERAS = frozenset({"call", "train_step", "test_step", "predict_step", "compute_loss"})
# Methods of a callback whose first argument is the number of the epoch or batch.
COUNTING_CALLBACKS = frozenset(
    f"on_{unit}_{edge}" for unit in ("epoch", "batch", "train_batch") for edge in ("begin", "end")
)
# Methods of a Dataset that trace the function that they are given.
MAPPING = frozenset({"map", "filter", "flat_map", "interleave"})
# Methods of a Dataset that put one more stage on each example's way.
STAGES = MAPPING | {"shuffle", "batch", "padded_batch", "prefetch", "cache"}
# Stages that keep nothing from one pass over a Dataset to the next.
FORGETFUL_STAGES = (STAGES - {"cache"}) | {"repeat", "take", "skip", "unbatch", "enumerate"}
# Sources that give the same examples on each pass.
REPEATABLE_SOURCES = frozenset(
    f"data.{name}"
    for name in (
        "Dataset.from_tensor_slices Dataset.from_tensors Dataset.from_generator Dataset.range "
        "TFRecordDataset TextLineDataset FixedLengthRecordDataset"
    ).split()
)

FIRST_WITH_KERAS_3 = (2, 16)
RANDOM_LAYERS = (
    "Dropout SpatialDropout1D SpatialDropout2D AlphaDropout GaussianNoise GaussianDropout "
    "RandomFlip RandomRotation RandomZoom RandomTranslation RandomCrop RandomContrast "
    "RandomBrightness RandomHeight RandomWidth"
).split()
SEED_SETTERS = ("set_seed", "set_random_seed")
# What reads, or needs, a size that is known while tracing.
STATIC_SIZES = frozenset({"int_shape", "len", "unstack", "get_static_value"})

# Functions of NumPy, TensorFlow and Keras whose result has as many rows as their first argument.
KEEPS_ROWS = frozenset(
    "array asarray ascontiguousarray float32 float64 int32 int64 uint8 constant convert_to_tensor "
    "cast copy clip clip_by_value abs exp log sqrt tanh sin cos roll zeros_like ones_like "
    "nan_to_num identity one_hot to_categorical pad_sequences preprocess_input".split()
)
# Those that make an array of a given shape, and where the shape stands among the arguments.
SHAPE_POSITIONS = {
    **dict.fromkeys("zeros ones empty full fill random random_sample standard_normal".split(), 0),
    "choice": 1,
    **dict.fromkeys(("normal", "uniform", "randint", "integers"), 2),
}
RELAXING = ("reduce_retracing", "experimental_relax_shapes")
