"""Tensors that the code for single examples keeps for later calls.

A mapped function has a graph of its own, so what it keeps is of no use to the next one. Such a
tensor is built in the outer graph:

    if self.codes is None:                      if self.codes is None:
        self.codes = tf.constant(CODES)    ->       with tf.init_scope():
                                                        self.codes = tf.constant(CODES)
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.pipelines.model import Entries, Event, Form, Items, Val, What, marks_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import ancestors, is_load, is_within, last_name, names_in
from tfhoist.catalog import queues
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.legality import reads_of
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of

_IN_GRAPH = {What.GRAPH, What.TABLE}


def outlives_mapping(conversion: Conversion, store: Event) -> bool:
    """Whether what a store writes to was there before the mapped function was called."""
    holder = store.args.get("holder")
    if not (holder and holder.node and holder.frame and _is_made_where_it_stands(holder)):
        return True
    return not conversion.is_gone(holder.node) and not conversion.runs_mapped(holder.frame)


def _is_made_where_it_stands(holder: Val) -> bool:
    """Other values may be a second name for something older."""
    is_shape = isinstance(holder.node, ast.Call) and last_name(holder.node.func) == "as_list"
    return isinstance(holder, Entries | Items) or holder.form is Form.LIST or is_shape


def lift_kept_tensor(conversion: Conversion, store: Event) -> None:
    """Build in the outer graph a tensor that does not depend on the example."""
    kinds, statement = {mark.what for mark in store.about}, store.step.statement
    if not kinds & _IN_GRAPH or not outlives_mapping(conversion, store):
        return
    if any(_is_init_scope(conversion, above) for _, above in ancestors(statement)):
        return
    if What.VOLATILE in kinds or _reads_local_tensor(store):
        raise Refusal(
            "tensor-kept-by-example-code",
            f"{located(store.node)} keeps a tensor that would be built inside a mapped function, "
            "where no other code can use it",
        )
    conversion.release.require(
        queues.FIRST_WITH_INIT_SCOPE, f"{located(store.node)} has to be built outside its mapping"
    )
    conversion.outer_graph.add(statement)


def check_kept_example(conversion: Conversion, store: Event) -> None:
    """An example that is kept is of use only inside the mapped function."""
    is_provided = last_name(store.node) in conversion.kept_attributes
    if is_provided or not outlives_mapping(conversion, store):
        return
    holder = store.args.get("holder")
    is_container = holder and holder.frame is not store.frame and holder.form is not Form.OBJECT
    if is_container and not isinstance(store.node, ast.Attribute):
        conversion.assumptions.append(f"nothing reads what {located(store.node)} keeps")
    inner = {frame.scope for frame in conversion.mapped_frames()}
    is_named = isinstance(store.node, ast.Attribute | ast.Name)
    reads = reads_of(conversion.program, store.node) if is_named else [store.node]
    for read in reads:
        if not conversion.is_gone(read) and scope_of(read) not in inner:
            raise Refusal(
                "examples-used-beside-batch",
                f"{located(store.node)} would hold an example inside a mapped function, but "
                f"{place_of(read)} uses it outside",
            )


def _is_init_scope(conversion: Conversion, node: ast.AST) -> bool:
    return isinstance(node, ast.With) and any(
        tensorflow_name(conversion.program, item.context_expr) == "init_scope"
        for item in node.items
    )


def _reads_local_tensor(store: Event) -> bool:
    """Whether the stored value is made from a tensor that an earlier statement built."""
    statement, frame = store.step.statement, store.frame
    for name in filter(is_load, names_in(statement)):
        value = frame.values.get(name)
        is_holder = value is store.args.get("holder")
        if value is None or is_holder or value.form is Form.OBJECT:
            continue
        is_local = scope_of(name).owner_of(name.id) is frame.scope
        built = [mark for mark in marks_of(value) if mark.what in _IN_GRAPH]
        if is_local and any(not is_within(mark.node, statement) for mark in built):
            return True
    return False
