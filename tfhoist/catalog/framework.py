"""Everything around the ops: state, collections, sessions, graphs and settings."""

from __future__ import annotations

from tfhoist.catalog.model import Effect, Kind, Symbol, Topic, Trait, symbols

# Collections, by the names that a graph has for them.
VARIABLES = "variables"
TRAINABLE = "trainable_variables"
LOCAL = "local_variables"
UPDATE_OPS = "update_ops"
SUMMARIES = "summaries"
TRAIN_OP = "train_op"
LOSSES = "losses"
TABLES = "table_initializer"
ANY_COLLECTION = "any"


def _summary(name: str, signature: str, effect: Effect = Effect.SUMMARY) -> list[Symbol]:
    return symbols(name, effect, signature=signature, collection=SUMMARIES, topic=Topic.SUMMARY)


def _old_summary(name: str, signature: str) -> list[Symbol]:
    return _summary(f"contrib.deprecated.{name}", signature, Effect.COLLECTS)


STATE = [
    *symbols(
        "keras.backend.zeros keras.backend.ones "
        "train.create_global_step train.match_filenames_once",
        Effect.STATE,
        Kind.VARIABLE,
    ),
    *symbols("Variable", Effect.STATE, Kind.VARIABLE, traits=Trait.WRAPS_VALUE),
    *symbols(
        "keras.backend.variable",
        Effect.STATE,
        Kind.VARIABLE,
        "value:constant dtype",
        traits=Trait.FLOATX_BY_DEFAULT,
    ),
    *symbols("get_variable get_local_variable", Effect.SHARED, Kind.VARIABLE),
    *symbols(
        "nn.dynamic_rnn nn.static_rnn nn.bidirectional_dynamic_rnn",
        Effect.SHARED,
        Kind.TUPLE,
        element=Kind.TENSOR,
        traits=Trait.NAMES_ITS_SCOPE,
    ),
    *symbols(
        "dense conv1d conv2d conv3d conv2d_transpose separable_conv2d",
        Effect.SHARED,
        under="layers",
    ),
    *symbols(
        "fully_connected conv2d conv2d_transpose layer_norm",
        Effect.SHARED,
        under="contrib.layers",
    ),
    *symbols(
        "layers.flatten layers.max_pooling2d layers.average_pooling2d contrib.layers.flatten "
        "contrib.layers.max_pool2d contrib.layers.avg_pool2d",
        Effect.PURE,
        traits=Trait.READS_SIZES,
    ),
    *symbols(
        "layers.dropout",
        Effect.RANDOM,
        signature="inputs:own rate noise_shape seed",
        traits=Trait.TAKES_TEXT,
    ),
    *symbols(
        "layers.batch_normalization contrib.layers.batch_norm", Effect.SHARED, collection=UPDATE_OPS
    ),
    *symbols(
        "accuracy auc precision recall mean mean_iou mean_squared_error mean_absolute_error "
        "root_mean_squared_error mean_per_class_accuracy true_positives false_positives "
        "false_negatives",
        Effect.STATE,
        Kind.TUPLE,
        under="metrics",
        element=Kind.TENSOR,
        traits=Trait.METRIC,
    ),
    *symbols("train.import_meta_graph", Effect.STATE, Kind.SAVER, traits=Trait.FILLS_VARIABLES),
    *symbols("import_graph_def saved_model.loader.load", Effect.STATE, Kind.UNKNOWN),
    *symbols(
        "data.make_one_shot_iterator data.make_initializable_iterator data.Iterator.from_structure "
        "data.Iterator.from_string_handle",
        Effect.STATE,
        Kind.ITERATOR,
    ),
    *symbols("data.Dataset.from_generator data.Dataset.list_files", Effect.UNLISTED, Kind.DATASET),
    *symbols(
        "FIFOQueue RandomShuffleQueue PaddingFIFOQueue train.string_input_producer "
        "train.input_producer train.range_input_producer",
        Effect.STATE,
        Kind.QUEUE,
    ),
    *symbols(
        "batch shuffle_batch batch_join shuffle_batch_join maybe_batch slice_input_producer",
        Effect.STATE,
        Kind.TENSOR,
        under="train",
        element=Kind.TENSOR,
    ),
    *symbols(
        "TFRecordReader TextLineReader WholeFileReader FixedLengthRecordReader",
        Effect.STATE,
        Kind.READER,
    ),
    *symbols("lookup.StaticHashTable contrib.lookup.HashTable", Effect.STATE, Kind.TABLE),
    *symbols(
        "keras.Sequential keras.models.Sequential keras.models.load_model "
        "keras.models.model_from_json keras.models.clone_model "
        "keras.Model.from_config keras.Sequential.from_config keras.models.Model.from_config "
        "keras.models.Sequential.from_config keras.models.model_from_config "
        "keras.models.model_from_yaml",
        Effect.MODEL,
        Kind.MODEL,
    ),
    *symbols("keras.Model keras.models.Model", Effect.MODEL, Kind.MODEL, traits=Trait.JOINS_LAYERS),
    *symbols("hub.Module hub.KerasLayer", Effect.MODEL, Kind.LAYER),
    *symbols("keras.Input keras.layers.Input", Effect.UNLISTED),
    # It adds no op by itself, but stands for its rate in the steps that it builds.
    *symbols(
        "train.GradientDescentOptimizer",
        Effect.PURE,
        Kind.OPTIMIZER,
        "learning_rate:own",
        traits=Trait.HAS_NO_SLOTS,
    ),
    *symbols(
        "AdamOptimizer RMSPropOptimizer MomentumOptimizer AdagradOptimizer AdadeltaOptimizer "
        "FtrlOptimizer",
        Effect.NONE,
        Kind.OPTIMIZER,
        under="train",
    ),
    *symbols("train.ExponentialMovingAverage", Effect.NONE, Kind.AVERAGE),
    *symbols("make_template", Effect.NONE, Kind.LAYER),
    *symbols(
        "Normal Categorical Bernoulli Uniform Beta",
        Effect.PURE,
        Kind.DISTRIBUTION,
        under="distributions",
    ),
    *symbols("function", Effect.NONE, Kind.TRACED),
]

COLLECTIONS = [
    *symbols(
        "global_variables_initializer initialize_all_variables initializers.global_variables",
        Effect.GATHERS,
        Kind.OPERATION,
        collection=VARIABLES,
        topic=Topic.INITIALIZER,
        traits=Trait.FILLS_VARIABLES,
    ),
    *symbols(
        "local_variables_initializer initialize_local_variables initializers.local_variables",
        Effect.GATHERS,
        Kind.OPERATION,
        collection=LOCAL,
        topic=Topic.INITIALIZER,
        traits=Trait.FILLS_VARIABLES,
    ),
    *symbols(
        "report_uninitialized_variables",
        Effect.GATHERS,
        signature="var_list",
        collection=f"{LOCAL} {VARIABLES}",
    ),
    *symbols(
        "tables_initializer initializers.tables_initializer",
        Effect.GATHERS,
        Kind.OPERATION,
        collection=TABLES,
        topic=Topic.INITIALIZER,
    ),
    *symbols(
        "train.Saver",
        Effect.GATHERS,
        Kind.SAVER,
        "var_list reshape sharded max_to_keep",
        collection=VARIABLES,
        traits=Trait.TAKES_NO_DATA | Trait.FILLS_VARIABLES,
    ),
    *symbols(
        "summary.merge_all",
        Effect.GATHERS,
        signature="key",
        collection=SUMMARIES,
        topic=Topic.SUMMARY,
    ),
    *symbols(
        "losses.get_total_loss losses.get_regularization_loss",
        Effect.GATHERS,
        collection=f"{LOSSES} regularization_losses",
    ),
    *symbols(
        "global_variables all_variables model_variables "
        "moving_average_variables contrib.framework.get_variables "
        "contrib.framework.get_variables_to_restore",
        Effect.LOOKUP,
        Kind.LIST,
        element=Kind.VARIABLE,
        collection=VARIABLES,
    ),
    *symbols(
        "trainable_variables", Effect.LOOKUP, Kind.LIST, element=Kind.VARIABLE, collection=TRAINABLE
    ),
    *symbols("local_variables", Effect.LOOKUP, Kind.LIST, element=Kind.VARIABLE, collection=LOCAL),
    *symbols(
        "losses.get_losses losses.get_regularization_losses",
        Effect.LOOKUP,
        Kind.LIST,
        element=Kind.TENSOR,
        collection=f"{LOSSES} regularization_losses",
    ),
    *symbols(
        "get_collection get_collection_ref",
        Effect.LOOKUP,
        Kind.LIST,
        "key",
        element=Kind.TENSOR,
        collection=ANY_COLLECTION,
    ),
    *symbols("train.get_global_step train.get_or_create_global_step", Effect.LOOKUP, Kind.VARIABLE),
    *symbols("keras.backend.learning_phase", Effect.LOOKUP),
    *symbols(
        "add_to_collection add_to_collections losses.add_loss",
        Effect.CONFIGURE,
        Kind.NONE,
        collection=ANY_COLLECTION,
    ),
    *symbols(
        "absolute_difference cosine_distance hinge_loss huber_loss log_loss mean_squared_error "
        "sigmoid_cross_entropy softmax_cross_entropy sparse_softmax_cross_entropy",
        Effect.COLLECTS,
        under="losses",
        collection=LOSSES,
    ),
    *_summary("summary.scalar", "name tensor:own collections"),
    *_summary("summary.image", "name tensor:float32_in_1 max_outputs collections"),
    *_summary("summary.histogram", "name values:float32_in_1 collections"),
    *_summary("summary.text", "name tensor collections"),
    *_summary("summary.audio", "name tensor sample_rate max_outputs collections"),
    # TensorFlow 0's take their tag as an input, and do not number it.
    *_old_summary("scalar_summary", "tags values:own collections"),
    *_old_summary("histogram_summary", "tag values:float32_in_1 collections"),
    *_old_summary("image_summary", "tag tensor:float32_in_1 max_images collections"),
]

SESSIONS = [
    *symbols("Session InteractiveSession", Effect.NONE, Kind.SESSION, "target graph"),
    *symbols(
        "MonitoredTrainingSession MonitoredSession SingularMonitoredSession",
        Effect.NONE,
        Kind.SESSION,
        under="train",
    ),
    *symbols("get_default_session keras.backend.get_session", Effect.LOOKUP, Kind.SESSION),
    *symbols("train.Supervisor", Effect.CONFIGURE, Kind.SUPERVISOR),
    *symbols("Graph", Effect.NONE, Kind.GRAPH),
    *symbols("get_default_graph", Effect.LOOKUP, Kind.GRAPH),
    *symbols("reset_default_graph keras.backend.clear_session", Effect.RESET, Kind.NONE),
    *symbols("eval get_value", Effect.RUN, Kind.ARRAY, "x", under="keras.backend"),
    *symbols(
        "batch_get_value set_value batch_set_value", Effect.RUN, Kind.DATA, under="keras.backend"
    ),
    *symbols("train.global_step", Effect.RUN, Kind.INT),
    *symbols(
        "device name_scope variable_scope control_dependencies colocate_with "
        "keras.backend.name_scope contrib.framework.arg_scope",
        Effect.CONTEXT,
        Kind.SETTING,
    ),
]

SETTINGS = [
    *symbols(
        "set_random_seed random.set_random_seed random.set_seed disable_v2_behavior "
        "disable_eager_execution enable_eager_execution keras.backend.set_session "
        "keras.backend.set_learning_phase train.write_graph train.start_queue_runners "
        "train.export_meta_graph",
        Effect.CONFIGURE,
        Kind.DATA,
    ),
    *symbols(
        "train.NewCheckpointReader train.load_checkpoint train.load_variable train.list_variables "
        "contrib.framework.load_checkpoint contrib.framework.load_variable "
        "contrib.framework.list_variables make_ndarray train.get_checkpoint_state "
        "train.checkpoint_exists",
        Effect.CONFIGURE,
        Kind.DATA,
    ),
    *symbols("summary.FileWriter", Effect.CONFIGURE, Kind.WRITER),
    *symbols(
        "ConfigProto GPUOptions RunOptions RunMetadata Summary Summary.Value GraphDef TensorShape "
        "TensorSpec as_dtype FixedLenFeature VarLenFeature FixedLenSequenceFeature "
        "get_variable_scope make_tensor_proto constant_initializer zeros_initializer "
        "ones_initializer random_normal_initializer random_uniform_initializer "
        "truncated_normal_initializer glorot_uniform_initializer variance_scaling_initializer "
        "contrib.layers.xavier_initializer contrib.layers.l2_regularizer keras.backend.epsilon "
        "keras.backend.floatx keras.backend.int_shape keras.backend.ndim "
        "keras.backend.image_data_format keras.backend.dtype keras.backend.backend "
        "orthogonal_initializer contrib.layers.variance_scaling_initializer "
        "contrib.layers.xavier_initializer_conv2d",
        Effect.NONE,
        Kind.SETTING,
    ),
    *symbols(
        "train.latest_checkpoint compat.as_str compat.as_bytes compat.as_text",
        Effect.CONFIGURE,
        Kind.STR,
    ),
]

FRAMEWORK = [*STATE, *COLLECTIONS, *SESSIONS, *SETTINGS]
