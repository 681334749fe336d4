"""What a round keeps of its graph for later rounds, or for the code after them.

model = build(units)                  the next round replaces it before it is read
scores.append(model.evaluate(x))      plain data
best = model                          a survivor, if `best` is read later
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property

from tfhoist import catalog
from tfhoist.analysis.components import reachable
from tfhoist.analysis.effects.freshness import is_cached
from tfhoist.analysis.syntax.reaching import bound_name, loads_of, reaching
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    arguments,
    assigned_value,
    dominates,
    end,
    is_called,
    is_load,
    is_within,
    last_name,
    loops_around,
    parent,
    receiver,
    root,
    start,
    statement_of,
)
from tfhoist.analysis.values.value import UNLISTED, Value, Values
from tfhoist.catalog import conventions, models
from tfhoist.catalog.model import CONTAINERS, Kind
from tfhoist.planning.models.rounds import Round


class Survivors:
    def __init__(self, round_: Round) -> None:
        self._round = round_
        self._program = round_.program

    def sure(self) -> Iterator[ast.AST]:
        """Where something of a round is kept beyond it."""
        program = self._program
        yield from (place for place, value in self._kept if self._is_perishable(value))
        for call in self._round.calls:
            if last_name(call.func) in ("locals", "vars", "globals") and not call.args:
                yield call
            if self._is_handed_over(call) and self._is_standard(call):
                yield call
            is_remembered = any(map(is_cached, program.call_graph.called(call)))
            if is_remembered and self._holds_perishable(call):
                yield call
        for read in self._attributes_read():
            if any(catalog.method(kind, read.attr) for kind in program.values.kinds(read.value)):
                yield read

    def possible(self) -> Iterator[ast.AST]:
        """Where code that is out of sight may keep something."""
        values = self._program.values
        yield from (place for place, value in self._kept if UNLISTED in value)
        yield from filter(self._is_handed_over, self._round.calls)
        for read in self._attributes_read():
            is_described = values.of(read) and Kind.UNKNOWN not in values.kinds(read)
            if not is_described and read.attr not in models.READ_ONLY:
                yield read
        for function in self._round.extent.functions:
            for decorator in function.decorators:
                if last_name(decorator) not in ("staticmethod", "classmethod", "property"):
                    yield decorator

    def _attributes_read(self) -> Iterator[ast.Attribute]:
        """Those of TensorFlow's objects that are not called at once, such as a bound method."""
        for node in self._round.extent.operations:
            if isinstance(node, ast.Attribute) and is_load(node) and not is_called(node):
                owners = self._program.values.kinds(node.value)
                if owners & self._round.perishable:
                    yield node

    def _is_handed_over(self, call: ast.Call) -> bool:
        return not self._is_followed(call) and any(map(self._holds_perishable, arguments(call)))

    def _is_standard(self, call: ast.Call) -> bool:
        """What the standard library is given, other than to print it, it is given to keep."""
        targets = [t for t in self._program.results.targets(call) if t.kind is Kind.EXTERNAL]
        packages = {target.ref.partition(".")[0] for target in targets}
        return bool(packages & {*sys.stdlib_module_names, "setattr"})

    def _holds_perishable(self, node: ast.AST) -> bool:
        return self._is_perishable(self._program.values.of(node))

    @cached_property
    def _kept(self) -> list[tuple[ast.AST, Values]]:
        return list(self._stores())

    def _stores(self) -> Iterator[tuple[ast.AST, Values]]:
        values = self._program.values
        for scope in dict.fromkeys([self._round.scope, *self._round.extent.functions]):
            body = scope.body
            for binding in (b for found in body.bindings.values() for b in found):
                if self._round.extent.holds(binding) and self._is_read_later(binding):
                    yield binding, values.bound(binding)
            attributes = [node for found in body.attributes.values() for node in found]
            for store in (*attributes, *body.operations):
                is_store = isinstance(store, ast.Attribute | ast.Subscript) and not is_load(store)
                if is_store and self._round.extent.holds(store):
                    assert isinstance(store, ast.Attribute | ast.Subscript)
                    given = assigned_value(store) or getattr(statement_of(store), "value", None)
                    if given and not self._is_own(store.value):
                        yield store, values.of(given)
        for call in self._round.calls:
            owner = receiver(call)
            if owner and values.kinds(owner) & CONTAINERS and not self._is_own(owner):
                yield from ((call, values.of(given)) for given in arguments(call))
        for result in (
            *self._round.scope.body.results,
            *(y.value for y in self._round.scope.body.yields),
        ):
            if result and self._round.extent.holds(result):
                yield statement_of(result), values.of(result)

    def _is_read_later(self, binding: ast.AST) -> bool:
        scope, name = scope_of(binding), bound_name(binding)
        if name in scope.body.outer_names:
            return True
        if (
            scope is not self._round.scope
            or self._round.function
            or not isinstance(binding, ast.Name)
        ):
            return False
        if isinstance(parent(binding), ast.AugAssign):
            return any(not self._round.extent.holds(b) for b in reaching(binding).bindings)
        return not all(self._is_in_same_round(load, binding) for load in loads_of(binding))

    def _is_in_same_round(self, load: ast.Name, binding: ast.Name) -> bool:
        if isinstance(load.ctx, ast.Del):
            return True
        bindings = [b for b in reaching(load).bindings if self._round.extent.holds_directly(b)]
        if scope_of(load) is not self._round.scope:
            # A function that reads the variable.
            return self._is_set_in_each_round(binding) and not self._is_run_before(load, binding)
        if not is_within(load, self._round.node):
            # The last round's graph is never cleared.
            return self._is_set_in_each_round(binding) and not loops_around(self._round.node)
        return any(_is_set_before(each, load) for each in bindings) or _is_set_by_all_branches(
            bindings, load
        )

    def _is_run_before(self, load: ast.Name, binding: ast.Name) -> bool:
        earlier = (each for each in self._round.node.body if start(each) <= start(binding))
        return any(self._program.call_graph.extent(each).holds(load) for each in earlier)

    def _is_set_in_each_round(self, binding: ast.AST) -> bool:
        statement = statement_of(binding)
        jumps = (j for j in self._round.scope.body.exits if isinstance(j, ast.Break | ast.Continue))
        is_skipped = any(start(self._round.node) < start(jump) < start(statement) for jump in jumps)
        is_caught = any(isinstance(above, ast.Try) for _, above in ancestors(self._round.node))
        return statement in self._round.node.body and not is_skipped and not is_caught

    def _is_followed(self, call: ast.Call) -> bool:
        program = self._program
        if conventions.REPORTING.fullmatch(last_name(call.func)):
            return True
        owner = receiver(call)
        is_tensorflow = program.actions.of(call) or program.actions.is_unlisted(call)
        is_container = owner is not None and program.values.is_only(owner, CONTAINERS)
        is_project = program.call_graph.called(call) or last_name(call.func) in (
            "__init__",
            "super",
        )
        # What comes back from `getattr(model, name)` can no longer be told from other values.
        kinds = program.values.kinds(call)
        is_plain = program.invariance.is_pure_call(call) and kinds and Kind.UNKNOWN not in kinds
        return bool(is_tensorflow or is_container or is_project or is_plain)

    def _is_perishable(self, found: Values) -> bool:
        def items(value: Value) -> Values:
            return (
                self._program.containers.items(value) if value.kind in CONTAINERS else frozenset()
            )

        return any(map(self._belongs_to_round, reachable(found, items)))

    def _belongs_to_round(self, value: Value) -> bool:
        if value.kind is Kind.INSTANCE:
            return value.ref in self._made_in_round
        if value.kind is Kind.METHOD and value.ref.owner_class:
            return value.ref.owner_class in self._made_in_round
        if value.kind is Kind.FUNCTION:
            return self._round.extent.holds(value.ref.node) and self._captures_perishable(value.ref)
        if (
            value.kind is Kind.DATA
            and last_name(getattr(value.origin, "func", self._round.node)) == "fit"
        ):
            # A `History` holds its model.
            return self._reads_model
        return value.kind in self._round.perishable

    @cached_property
    def _reads_model(self) -> bool:
        reads = self._program.calls.attribute_reads(self._round.scope.module, "model")
        return any(Kind.DATA in self._program.values.kinds(read.value) for read in reads)

    def _captures_perishable(self, function: Scope) -> bool:
        kinds = self._round.perishable | {Kind.INSTANCE}
        reads = self._program.builders.of(function).reads
        return any(self._program.values.leaf_kinds(root(read)) & kinds for read in reads)

    def _is_own(self, node: ast.expr) -> bool:
        """Whether the object is made anew in each round."""
        found = self._program.values.of(node)
        own_classes = self._made_in_round - self._made_earlier
        return bool(found) and all(
            value.kind in self._round.perishable
            or (value.kind is Kind.INSTANCE and value.ref in own_classes)
            or (
                value.kind in CONTAINERS and value.origin and self._round.extent.holds(value.origin)
            )
            for value in found
        )

    @cached_property
    def _made_in_round(self) -> set[Scope]:
        return self._classes_made(self._round.calls)

    @cached_property
    def _made_earlier(self) -> set[Scope]:
        return self._classes_made(self._round.earlier_operations)

    def _classes_made(self, operations: Iterable[ast.AST]) -> set[Scope]:
        calls = (node for node in operations if isinstance(node, ast.Call))
        targets = (target for call in calls for target in self._program.results.targets(call))
        classes = {target.ref for target in targets if target.kind is Kind.CLASS}
        return {base for cls in classes for base in self._program.classes.lineage(cls)}


def _is_set_before(binding: ast.AST, load: ast.Name) -> bool:
    statement = statement_of(binding)
    if isinstance(statement, ast.For | ast.With):
        return is_within(load, statement) and start(binding) < start(load)
    return end(statement) <= start(load) and dominates(statement, load)


def _is_set_by_all_branches(bindings: list[ast.AST], load: ast.Name) -> bool:
    statements = set(map(statement_of, bindings))

    def sets(block: list[ast.stmt]) -> bool:
        return any(
            each in statements
            or (isinstance(each, ast.If) and sets(each.body) and sets(each.orelse))
            for each in block
        )

    branches = {a for b in bindings for _, a in ancestors(b) if isinstance(a, ast.If)}
    return any(sets([b]) and end(b) <= start(load) and dominates(b, load) for b in branches)
