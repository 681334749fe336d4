"""Move `model.compile(...)` above its loop, where nothing that it reads changes.

Each `compile` throws the traced steps away, so the next step is traced again and sees all the
Python state of that moment: which layers are trainable, and whatever a loss or a layer reads.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    LoopStatement,
    argument,
    arguments,
    has_unpacking,
    is_load,
    is_within,
    last_name,
    literal,
    names_in,
    parent,
    receiver,
)
from tfhoist.catalog import models
from tfhoist.catalog.model import Kind
from tfhoist.planning.models.arguments import inputs_of
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import how_it_changes, place_of, quoted

# Between these, `train_on_batch` may add to the metrics of the batches before it.
_FIRST_WITH_KERAS_3, _KNOWN_TO_RESET_AGAIN = (2, 16), (2, 22)


@dataclass(eq=False)
class CompileOnce(Plan):
    statement: ast.stmt
    loop: ast.stmt

    def summary(self) -> str:
        return "Compile the model once, before the loop"


def compiles_one_model(program: Program, site: ast.AST, cause: Cause) -> bool:
    """Whether it is a `compile`, and not just the last step of making a new model."""
    owner = receiver(site)
    if not isinstance(site, ast.Call) or owner is None or last_name(site.func) != "compile":
        return False
    return not cause.loop or not any(
        is_within(binding, cause.loop)
        for name in names_in(owner)
        for binding in reaching(name).bindings
    )


def compile_once(program: Program, call: ast.Call, cause: Cause) -> CompileOnce:
    statement, loop = parent(call), cause.loop
    if not (
        isinstance(loop, LoopStatement)
        and isinstance(statement, ast.Expr)
        and statement in loop.body
    ):
        raise Refusal(
            "compile-not-in-loop",
            f"{quoted(call)} does not stand directly in the loop that repeats it",
        )
    compiling = _Compiling(program, call, program.call_graph.extent(loop))
    earlier = loop.body[: loop.body.index(statement)]
    compiling.check_arguments()
    compiling.check_comes_first(earlier)
    compiling.check_traces_stay_true()
    plan = CompileOnce(statement, loop)
    if assumptions := list(compiling.assumptions(loop)):
        plan.assumption = "; ".join(assumptions)
    return plan


class _Compiling:
    def __init__(self, program: Program, call: ast.Call, extent: Extent) -> None:
        self._program, self._call, self._extent = program, call, extent
        self._module: Module = scope_of(call).module
        self._calls = [node for node in extent.operations if isinstance(node, ast.Call)]
        self._mode = program.releases.mode(self._module)
        self._training = next(self._calls_named(models.TRAINING), None)
        # A new loss is as good as the last, and so is an optimizer that never takes a step.
        self._inputs = list(inputs_of(program, call, ("keras.losses.", "keras.optimizers.")))

    def check_arguments(self) -> None:
        call, values = self._call, self._program.values
        owner = receiver(call)
        if owner is None or not values.is_only(owner, {Kind.MODEL}) or has_unpacking(call):
            raise self._changed(call, "is not known to be Keras's own, with the same arguments")
        if self._training:
            self._check_optimizer_is_kept(self._training)
        for metrics in filter(
            None, (argument(call, None, k) for k in ("metrics", "weighted_metrics"))
        ):
            if not values.leaf_kinds(metrics) <= {Kind.STR, Kind.FUNCTION, Kind.TENSORFLOW}:
                raise self._changed(
                    metrics, "may hold a metric object, whose state `compile` affects"
                )
        for node in (owner, *self._inputs):
            if variation := self._program.invariance.variation(node, self._extent):
                raise Refusal(
                    "compile-sees-change", f"{quoted(call)} reads {how_it_changes(variation)}"
                )

    def _check_optimizer_is_kept(self, training: ast.Call) -> None:
        optimizer = argument(self._call, 0, "optimizer")
        usage, values = self._program.usage, self._program.values
        is_object = isinstance(optimizer, ast.Name | ast.Attribute) and values.is_only(
            optimizer, {Kind.OPTIMIZER}
        )
        # On a graph each `compile` makes new slots, and under mixed precision a new loss scale.
        is_renewed = self._mode is Mode.GRAPH or usage.of(self._module, *models.PRECISION_SETTINGS)
        if not is_object or is_renewed:
            raise Refusal(
                "compile-resets-optimizer",
                f"each {quoted(self._call)} starts the optimizer afresh, so compiling once would "
                f"change what {quoted(training)} ({place_of(training, self._call)}) learns",
            )

    def check_comes_first(self, earlier: list[ast.stmt]) -> None:
        for jump in scope_of(self._call).body.exits:
            if any(is_within(jump, statement) for statement in earlier):
                raise self._changed(jump, "may end a pass before the model is compiled")
        for statement in earlier:
            for node in self._program.call_graph.extent(statement).operations:
                if isinstance(node, ast.Call) and self._needs_compiling(node):
                    raise self._changed(
                        node, "uses a model before it is compiled in the first pass"
                    )

    def _needs_compiling(self, call: ast.Call) -> bool:
        owner = receiver(call)
        is_model = owner is not None and Kind.MODEL in self._program.values.kinds(owner)
        return is_model and not last_name(call.func).startswith("predict")

    def check_traces_stay_true(self) -> None:
        program = self._program
        for call in self._calls:
            name = last_name(call.func)
            is_rebuilt = name in ("compile", "add_loss", "add_metric", "setattr", "clear_session")
            is_grown = name in ("add", "pop") and self._needs_compiling(call)
            if (is_rebuilt or is_grown) and call is not self._call:
                raise self._changed(call, "may change the model between two compiles")
            if argument(call, None, "reset_metrics"):
                raise self._changed(call, "may leave it to `compile` to reset the metrics")
        for store in self._attribute_stores():
            if not self._is_plain_object(store.value):
                raise self._changed(
                    store, "is set in the loop, and only `compile` makes that count"
                )
        for function in self._traced_functions():
            builder = program.builders.of(function)
            operations = program.call_graph.extent(function.node).operations
            calls = (node for node in operations if isinstance(node, ast.Call))
            seeded = [call for call in calls if argument(call, None, "seed")]
            for node in (*builder.effects, *builder.prints, *builder.unseen, *seeded):
                raise self._changed(node, "takes effect anew each time that `compile` traces it")
            if variation := program.invariance.hidden_variation(function, self._extent):
                raise Refusal(
                    "compile-sees-change",
                    f"each `compile` traces `{function.name}` again, and that reads "
                    f"{how_it_changes(variation)}",
                )
        for call in program.usage.calls_of(self._module, *models.RANDOM_LAYERS):
            if argument(call, None, "seed"):
                raise self._changed(call, "has a seed, and each new trace may restart its stream")

    def assumptions(self, loop: ast.stmt) -> Iterator[str]:
        program = self._program
        release = program.releases.of(self._module)
        if self._training and self._mode is Mode.UNTOLD:
            yield release.explained(
                "this assumes eager mode; on a graph each `compile` starts the optimizer afresh"
            )
        may_add_up = self._mode is not Mode.GRAPH and not (
            release.all_have(_KNOWN_TO_RESET_AGAIN)
            or (release.newest and release.newest < _FIRST_WITH_KERAS_3)
        )
        read = [
            c for c in self._calls_named(models.ON_BATCH) if not isinstance(parent(c), ast.Expr)
        ]
        if read and may_add_up:
            yield release.explained(
                f"this assumes that {quoted(read[0])} resets the metrics itself, as it does on "
                "TensorFlow 2.15 and 2.22"
            )
        others = program.usage.calls_of(self._module, "compile", "load_model")
        if set(others) - {self._call} and not _runs_at_least_once(loop):
            yield "this assumes that the loop runs at least once, or the model is compiled anyway"
        for call in self._calls:
            is_unseen = not program.actions.of(call) and not program.call_graph.called(call)
            is_given = any(map(self._is_part_of_model, arguments(call)))
            if is_unseen and is_given and not program.symbols.behaviour(call):
                yield f"this assumes that {quoted(call)} does not change the model"
                break

    def _is_part_of_model(self, node: ast.expr) -> bool:
        return bool(
            self._program.values.leaf_kinds(node) & {Kind.MODEL, Kind.LAYER, Kind.OPTIMIZER}
        )

    def _calls_named(self, names: frozenset[str]) -> Iterator[ast.Call]:
        return (call for call in self._calls if last_name(call.func) in names)

    def _attribute_stores(self) -> Iterator[ast.Attribute]:
        """Callbacks run inside `fit`, where the extent may not have followed them."""
        callbacks = [m for m in self._tensorflow_methods() if m.name.startswith("on_")]
        extents = [self._extent, *(self._program.call_graph.extent(m.node) for m in callbacks)]
        scopes = [scope_of(self._call), *(f for extent in extents for f in extent.functions)]
        for scope in dict.fromkeys(scopes):
            for node in (node for nodes in scope.body.attributes.values() for node in nodes):
                if not is_load(node) and any(extent.holds(node) for extent in extents):
                    yield node

    def _is_plain_object(self, node: ast.expr) -> bool:
        """Whether it is of one of the project's classes, and no layer, model or optimizer."""
        program = self._program
        found = program.values.of(node)
        return bool(found) and all(
            value.kind is Kind.INSTANCE
            and all("allback" in str(base.ref) for base in program.classes.foreign_bases(value.ref))
            for value in found
        )

    def _traced_functions(self) -> Iterator[Scope]:
        program = self._program
        for part in self._inputs:
            for value in program.values.of(part):
                if value.kind in (Kind.FUNCTION, Kind.METHOD):
                    yield value.ref
                elif value.kind is Kind.INSTANCE:
                    yield from filter(None, [program.classes.method(value.ref, "__call__")])
        yield from (m for m in self._tensorflow_methods() if m.name in models.TRACED_METHODS)
        for module in program.project.companions(self._module):
            for call in program.call_graph.whole(module).operations:
                if program.symbols.name(call).startswith("keras.layers."):
                    yield from program.call_graph.handed(call)

    def _tensorflow_methods(self) -> Iterator[Scope]:
        program = self._program
        for module in program.project.companions(self._module, "class"):
            for scope in module.scope.with_inner_scopes():
                if scope.is_class and program.classes.extends_tensorflow(scope):
                    yield from (m for c in program.classes.lineage(scope) for m in c.body.children)

    def _changed(self, node: ast.AST, what: str) -> Refusal:
        return Refusal(
            "compile-sees-change", f"{quoted(node)} ({place_of(node, self._call)}) {what}"
        )


def _runs_at_least_once(loop: ast.stmt) -> bool:
    match loop:
        case ast.While():
            return literal(loop.test) in (True, 1)
        case ast.For(iter=ast.Call(func=ast.Name(id="range" | "xrange"), args=[limit])):
            count = literal(limit)
            return isinstance(count, int) and count > 0
    return False
