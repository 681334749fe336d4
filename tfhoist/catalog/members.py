"""Methods and attributes of TensorFlow's objects, named KIND.member."""

from __future__ import annotations

from functools import partial

from tfhoist.catalog.framework import ANY_COLLECTION, TRAINABLE
from tfhoist.catalog.model import Effect, Kind, Topic, Trait, symbols

_tensor = partial(symbols, under="TENSOR")
_variable = partial(symbols, under="VARIABLE")
_session = partial(symbols, under="SESSION")
_graph = partial(symbols, under="GRAPH")
_dataset = partial(symbols, under="DATASET")
_model = partial(symbols, under="MODEL")


METHODS = [
    *_tensor("eval", Effect.RUN, Kind.ARRAY, "feed_dict session"),
    *_tensor("numpy", Effect.NONE, Kind.ARRAY),
    *_tensor("get_shape", Effect.NONE, Kind.SETTING),
    *_tensor("set_shape", Effect.CONFIGURE, Kind.NONE),
    *_variable("eval", Effect.RUN, Kind.ARRAY, "session"),
    *_variable("load", Effect.RUN, Kind.NONE, "value session"),
    *_variable(
        "assign",
        Effect.STATEFUL,
        signature="value:peer",
        any_shape=True,
        topic=Topic.ASSIGN,
        traits=Trait.LOADABLE | Trait.KEEPS_INPUT | Trait.TAKES_TEXT,
    ),
    *_variable(
        "assign_add assign_sub",
        Effect.STATEFUL,
        signature="value:peer",
        any_shape=True,
        topic=Topic.ASSIGN,
    ),
    *_variable("read_value value initialized_value", Effect.PURE),
    *symbols("OPERATION.run", Effect.RUN, Kind.NONE, "feed_dict session"),
    *_session("run", Effect.RUN, Kind.DATA, "fetches feed_dict"),
    *_session("partial_run", Effect.RUN, Kind.DATA),
    *_session("make_callable", Effect.NONE, Kind.CALLABLE),
    *_session("as_default", Effect.CONTEXT, Kind.SESSION),
    *_session("close should_stop", Effect.CONFIGURE, Kind.BOOL),
    *symbols(
        "managed_session prepare_or_wait_for_session", Effect.NONE, Kind.SESSION, under="SUPERVISOR"
    ),
    *_graph("as_default", Effect.CONTEXT, Kind.GRAPH),
    *_graph(
        "device name_scope control_dependencies gradient_override_map", Effect.CONTEXT, Kind.SETTING
    ),
    *_graph("get_tensor_by_name as_graph_element", Effect.LOOKUP),
    *_graph("get_operation_by_name", Effect.LOOKUP, Kind.OPERATION),
    *_graph(
        "get_collection get_operations",
        Effect.LOOKUP,
        Kind.LIST,
        element=Kind.TENSOR,
        collection=ANY_COLLECTION,
    ),
    *_graph("finalize as_graph_def", Effect.CONFIGURE, Kind.DATA),
    *symbols("save restore", Effect.RUN, Kind.STR, "sess save_path", under="SAVER"),
    *symbols("SAVER.export_meta_graph", Effect.CONFIGURE, Kind.DATA),
    *symbols(
        "OPTIMIZER.minimize",
        Effect.STATE,
        Kind.OPERATION,
        "loss global_step var_list",
        collection=TRAINABLE,
        traits=Trait.TRAINS,
    ),
    *symbols("OPTIMIZER.apply_gradients", Effect.STATE, Kind.OPERATION, traits=Trait.TRAINS),
    *symbols(
        "OPTIMIZER.compute_gradients",
        Effect.GATHERS,
        Kind.LIST,
        "loss var_list",
        element=Kind.TENSOR,
        collection=TRAINABLE,
    ),
    *symbols("OPTIMIZER.get_gradients", Effect.PURE, Kind.LIST, element=Kind.TENSOR),
    *symbols("OPTIMIZER.variables", Effect.LOOKUP, Kind.LIST, element=Kind.VARIABLE),
    *symbols("AVERAGE.apply", Effect.STATE, Kind.OPERATION),
    *symbols("AVERAGE.average", Effect.LOOKUP, Kind.VARIABLE),
    *symbols("AVERAGE.variables_to_restore", Effect.LOOKUP, Kind.DICT, element=Kind.VARIABLE),
    *symbols("DISTRIBUTION.sample", Effect.RANDOM, signature="sample_shape seed"),
    *symbols("log_prob prob entropy mean stddev mode", Effect.PURE, under="DISTRIBUTION"),
    *_dataset(
        "batch padded_batch repeat map filter flat_map interleave take skip prefetch concatenate "
        "shard unbatch",
        Effect.PURE,
        Kind.DATASET,
    ),
    *_dataset("shuffle", Effect.RANDOM, Kind.DATASET, "buffer_size seed"),
    *_dataset("cache apply", Effect.UNLISTED, Kind.DATASET),
    *_dataset("make_one_shot_iterator make_initializable_iterator", Effect.STATE, Kind.ITERATOR),
    *symbols("ITERATOR.get_next", Effect.STATEFUL, element=Kind.TENSOR, topic=Topic.DATASET),
    *symbols("ITERATOR.make_initializer", Effect.STATEFUL, Kind.OPERATION, topic=Topic.DATASET),
    *symbols("ITERATOR.string_handle", Effect.LOOKUP),
    *symbols(
        "dequeue dequeue_many dequeue_up_to", Effect.STATEFUL, under="QUEUE", element=Kind.TENSOR
    ),
    *symbols("QUEUE.size", Effect.STATEFUL),
    *symbols("QUEUE.close", Effect.STATEFUL, Kind.OPERATION),
    *symbols(
        "enqueue enqueue_many",
        Effect.STATEFUL,
        Kind.OPERATION,
        under="QUEUE",
        traits=Trait.KEEPS_INPUT,
    ),
    *symbols("read read_up_to", Effect.STATEFUL, Kind.TUPLE, under="READER", element=Kind.TENSOR),
    *symbols("lookup size", Effect.STATEFUL, under="TABLE"),
    *symbols("add_summary add_graph flush close", Effect.CONFIGURE, Kind.NONE, under="WRITER"),
    *symbols("LAYER.__call__ MODEL.__call__", Effect.REAPPLIES, signature="inputs:own"),
    *symbols("LAYER.zero_state", Effect.PURE),
    *symbols("CALLABLE.__call__", Effect.RUN, Kind.DATA),
    *symbols("TRACED.__call__", Effect.NONE, traits=Trait.CALLS_TRACE),
    *_model("predict predict_on_batch predict_classes predict_proba", Effect.RUN, Kind.ARRAY),
    *_model(
        "fit fit_generator evaluate evaluate_generator predict_generator train_on_batch "
        "test_on_batch get_weights set_weights save save_weights load_weights reset_states",
        Effect.RUN,
        Kind.DATA,
    ),
    *_model("compile", Effect.MODEL, Kind.NONE),
    *_model("add", Effect.UNLISTED, Kind.NONE),
    *_model("get_layer", Effect.LOOKUP, Kind.LAYER),
    *_model("summary", Effect.CONFIGURE, Kind.NONE),
]

_DESCRIPTIONS = "shape dtype name device"
_WEIGHTS = "weights trainable_weights variables trainable_variables"

ATTRIBUTES = [
    *_tensor(_DESCRIPTIONS, Effect.NONE, Kind.SETTING),
    *_tensor("op initializer", Effect.NONE, Kind.OPERATION),
    *_tensor("indices values dense_shape initial_value", Effect.NONE),
    *symbols("TENSOR.graph OPERATION.graph SESSION.graph", Effect.NONE, Kind.GRAPH),
    *symbols("OPERATION.outputs OPERATION.inputs", Effect.NONE, Kind.LIST, element=Kind.TENSOR),
    *symbols("OPERATION.name", Effect.NONE, Kind.SETTING),
    *symbols("ITERATOR.initializer TABLE.initializer TABLE.init", Effect.NONE, Kind.OPERATION),
    *_dataset("output_types output_shapes", Effect.NONE, Kind.SETTING),
    *symbols("SUPERVISOR.saver", Effect.NONE, Kind.SAVER),
    *symbols("input output kernel bias", Effect.NONE, under="LAYER"),
    *symbols(_WEIGHTS, Effect.NONE, Kind.LIST, under="LAYER", element=Kind.VARIABLE),
    *_model("inputs outputs", Effect.NONE, Kind.LIST, element=Kind.TENSOR),
    *_model("layers", Effect.NONE, Kind.LIST, element=Kind.LAYER),
    *_model("optimizer", Effect.NONE, Kind.OPTIMIZER),
    *_model("total_loss", Effect.NONE),
    *symbols(
        "lr learning_rate decay iterations beta_1 beta_2 momentum",
        Effect.NONE,
        Kind.VARIABLE,
        under="OPTIMIZER",
    ),
]

# Where a kind lacks a member, the kinds to ask next. A tensor found by name may be a Variable.
INHERITS = {
    Kind.VARIABLE: (Kind.TENSOR,),
    Kind.TENSOR: (Kind.VARIABLE, Kind.OPERATION),
    Kind.MODEL: (Kind.LAYER,),
    Kind.LAYER: (Kind.MODEL,),
}
