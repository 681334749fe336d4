"""Calls of `predict`, `fit` and `evaluate` that repeat, each on no more than a batch."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import argument, last_name, literal, parent, receiver, same_code
from tfhoist.analysis.traces.causes import cause_despite_resets, runs_each_time
from tfhoist.analysis.traces.functions import calls_in
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.traces.rows import RowCount, RowCounter
from tfhoist.analysis.values.value import Value
from tfhoist.catalog import conventions, history, tensorflow2
from tfhoist.catalog.model import Kind

# Up to this many rows, building the pipeline takes longer than a small model does.
_SMALL_BATCH = 256
_SIGNS_OF_TRAINING_RUN = ("validation_data", "validation_split", "steps_per_epoch", "steps")


@dataclass(frozen=True)
class KerasCall:
    call: ast.Call
    model: ast.expr
    data: ast.expr
    rows: tuple[RowCount, ...]
    batch_size: int | None
    """None if it is given, and not known."""
    cause: Cause

    @property
    def name(self) -> str:
        return last_name(self.call.func)

    @property
    def method(self) -> tensorflow2.BatchMethod:
        return tensorflow2.BATCH_METHODS[self.name]

    def given(self, parameter: str) -> ast.expr | None:
        return _given(self.call, parameter)

    @property
    def is_batch_size_its_length(self) -> bool:
        match self.given("batch_size"):
            case ast.Call(ast.Name("len"), [data]) | ast.Subscript(
                ast.Attribute(data, "shape"), ast.Constant(0)
            ):
                return same_code(data, self.data)
        return False


def _given(call: ast.Call, parameter: str) -> ast.expr | None:
    names = tensorflow2.BATCH_METHODS[last_name(call.func)].parameters
    found = argument(call, names.index(parameter) if parameter in names else None, parameter)
    return None if literal(found) is None else found


def is_model_class(program: Program, cls: Scope) -> bool:
    bases = [b.ref for b in program.classes.foreign_bases(cls) if b.kind is Kind.TENSORFLOW]
    return any(base.endswith((".Model", ".Sequential")) for base in bases)


def is_model(program: Program, value: Value) -> bool:
    if value.kind is Kind.INSTANCE:
        return is_model_class(program, value.ref)
    return value.kind is Kind.MODEL


def may_be_eager(program: Program, module: Module) -> bool:
    """Whether Keras runs eagerly there, on TensorFlow, or else is likely to."""
    mode = program.releases.mode(module)
    if mode is Mode.GRAPH or _has_other_backend(program, module):
        return False
    newest = program.releases.of(module).newest
    return mode is Mode.EAGER or newest is None or newest > history.LAST_WITH_OWN_KERAS


def _has_other_backend(program: Program, module: Module) -> bool:
    chosen: list[ast.AST | None] = []
    for key in program.usage.strings(module, "KERAS_BACKEND"):
        above = parent(key)
        is_call = isinstance(above, ast.Call)
        chosen.append(argument(above, 1) if is_call else getattr(parent(above), "value", None))  # type: ignore[arg-type]
    chosen += [argument(call, 0) for call in program.usage.calls_of(module, "set_backend")]
    return any(literal(name) in ("jax", "torch", "numpy", "openvino") for name in chosen)


def keras_calls(origins: Origins, module: Module, *names: str) -> Iterator[KerasCall]:
    program, counter = origins.program, RowCounter(origins)
    for call in calls_in(module, *names):
        model = receiver(call)
        if model is None or not any(is_model(program, v) for v in program.values.of(model)):
            continue
        data = _given(call, "x")
        if data is None or program.call_graph.called(call) or not may_be_eager(program, module):
            continue
        cause = cause_despite_resets(program, call, model)
        if cause is None or _is_training_run(origins, call):
            continue
        size = _given(call, "batch_size")
        batch_size = counter.smallest(size) if size else tensorflow2.DEFAULT_BATCH_SIZE
        found = KerasCall(call, model, data, tuple(counter.of(data)), batch_size, cause)
        if _is_one_batch(program, found) and not _is_new_model(origins, found):
            yield found


def _is_training_run(origins: Origins, call: ast.Call) -> bool:
    epochs = _given(call, "epochs")
    if epochs is not None and set(origins.constants(epochs)) != {1}:
        return True
    return any(_given(call, name) for name in _SIGNS_OF_TRAINING_RUN)


def _is_new_model(origins: Origins, found: KerasCall) -> bool:
    """With a new model each time, the model is the cost, and another rule's finding."""
    made = [origin.node for origin in origins.of(found.model) if not origin.path]
    sites = [followed(found.model), *made]
    return any(
        isinstance(site, ast.Call)
        and runs_each_time(site, found.call, found.cause)
        and not origins.program.laziness.is_built_once(site)
        and not origins.is_remembered(site)
        for site in sites
    )


def _is_one_batch(program: Program, found: KerasCall) -> bool:
    if program.values.is_only(found.data, {Kind.DATASET, Kind.STREAM, Kind.INSTANCE}):
        return False
    limit = found.batch_size or _SMALL_BATCH
    if found.name == "predict":
        limit = max(limit, _SMALL_BATCH)
    sized = [rows for rows in found.rows if rows.most is not None]
    if any(rows.most is not None and rows.most > limit for rows in sized):
        return False
    if any(_is_for_one_step(program, rows, found) for rows in found.rows):
        return True
    return not sized and _is_named_for_one_step(program, found)


def _is_for_one_step(program: Program, rows: RowCount, found: KerasCall) -> bool:
    """Several rows that are made before the loop are a data set, however small."""
    if rows.most == 1 or rows.is_item:
        return True
    is_small = rows.most is not None and rows.most <= tensorflow2.DEFAULT_BATCH_SIZE
    if not is_small and not rows.is_batch:
        return False
    repeated = found.cause.loop or (found.cause.entry or scope_of(found.call)).node
    return program.call_graph.extent(repeated).holds(rows.node)


def _is_named_for_one_step(program: Program, found: KerasCall) -> bool:
    data = found.data
    while isinstance(data, ast.List | ast.Call) and (
        parts := getattr(data, "elts", None) or getattr(data, "args", None)
    ):
        data = parts[0]
    name = last_name(data)
    # `states` is a whole episode, which `fit` cuts into batches unless it is told their size.
    is_episode = name.endswith("s") and name != "obs" and found.name != "predict"
    if name.endswith("s") and name != "obs" and any(_is_stacked(rows) for rows in found.rows):
        return False
    if not conventions.STEP_INPUT.fullmatch(name) or (is_episode and not found.given("batch_size")):
        return False
    return _changes(program, data, found)


def _is_stacked(rows: RowCount) -> bool:
    """Whether it is all that a list has collected."""
    is_joined = last_name(getattr(rows.node, "func", rows.node)) in ("vstack", "concatenate")
    return is_joined or isinstance(rows.node, ast.List)


def _changes(program: Program, data: ast.expr, found: KerasCall) -> bool:
    cause = found.cause
    if cause.loop is None or cause.calls:
        return isinstance(data, ast.Name) and scope_of(data).owner_of(data.id) is scope_of(data)
    return bool(program.invariance.variation(data, program.call_graph.extent(cause.loop)))
