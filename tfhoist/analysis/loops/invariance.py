"""Invariance: whether an expression has one value throughout a loop, or in every call."""

from __future__ import annotations

import ast
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from tfhoist.analysis.effects.actions import Actions
from tfhoist.analysis.effects.builders import Builders
from tfhoist.analysis.effects.call_graph import CallGraph, Extent
from tfhoist.analysis.effects.mutation import Mutation
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.effects.summaries import Summaries
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.loops.lifetimes import Lifetime
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.reaching import all_bindings, reaching, sole_binding
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    arguments,
    assigned_value,
    is_load,
    is_within,
    last_name,
    parent,
    receiver,
    start,
)
from tfhoist.analysis.values.classes import Classes, is_self
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog.model import Effect, Kind

_STATEFUL_OBJECTS = (Kind.LAYER, Kind.OPTIMIZER, Kind.AVERAGE)


class Variation(NamedTuple):
    """`subject` may differ because of what happens at `culprit`."""

    subject: ast.AST
    culprit: ast.AST
    is_mutation: bool = False


@dataclass(frozen=True)
class _Question:
    extent: Extent
    ignored: Collection[ast.AST]
    """Bindings that move along with the expression."""
    follows: bool
    inside: Collection[Scope] = ()
    """Functions whose own variables do not count."""


class Invariance:
    def __init__(
        self,
        project: Project,
        values: ValueAnalysis,
        classes: Classes,
        symbols: Symbols,
        call_graph: CallGraph,
        running: Running,
        actions: Actions,
        mutation: Mutation,
        summaries: Summaries,
        builders: Builders,
    ) -> None:
        self._project = project
        self._values = values
        self._classes = classes
        self._symbols = symbols
        self._call_graph = call_graph
        self._running = running
        self._actions = actions
        self._mutation = mutation
        self._summaries = summaries
        self._builders = builders
        self._mutations: dict[Extent, dict[Hashable, list[ast.AST]]] = {}

    def variation(
        self,
        node: ast.AST,
        extent: Extent,
        ignored: Collection[ast.AST] = (),
        follows: bool = False,
    ) -> Variation | None:
        """Why the expression may not have one value throughout the extent.

        With `follows`, a variable may be assigned in the extent, if always to the same value.
        """
        return next(self._variations(node, _Question(extent, ignored, follows), True), None)

    def hidden_variation(
        self, function: Scope, extent: Extent, ignored: Collection[ast.AST] = ()
    ) -> Variation | None:
        """Why what a function reads, besides its arguments, may change in the extent."""
        return next(self._hidden(function, _Question(extent, ignored, True)), None)

    def mutator(
        self, node: ast.AST, extent: Extent, apart_from: Collection[ast.AST] = ()
    ) -> ast.AST | None:
        """What in the extent may change the expression's value in place."""
        found = (v.culprit for v in self._mutated(node, _Question(extent, (), False), True))
        return next((c for c in found if not any(is_within(c, own) for own in apart_from)), None)

    def _variations(self, node: ast.AST, question: _Question, is_deep: bool) -> Iterator[Variation]:
        match node:
            case ast.Constant():
                return
            case ast.Name():
                yield from self._rebindings(node, question)
            case ast.Attribute():
                yield from self._attribute(node, question)
            case ast.Subscript():
                yield from self._variations(node.value, question, False)
                yield from self._mutated(node.value, question, False)
                yield from self._variations(node.slice, question, True)
            case ast.Call():
                yield from self._call(node, question)
            case ast.Yield() | ast.YieldFrom() | ast.Await() | ast.NamedExpr():
                yield Variation(node, node)
            case ast.Lambda():
                pass
            case _:
                if isinstance(node, Comprehension):
                    targets = [n for g in node.generators for n in ast.walk(g.target)]
                    question = replace(question, ignored={*question.ignored, *targets})
                for child in ast.iter_child_nodes(node):
                    yield from self._variations(child, question, True)
        if (
            isinstance(node, ast.expr)
            and scope_of(node) not in question.inside
            and self._is_new_op(node)
        ):
            yield Variation(node, node)
        if is_deep and isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Lambda):
            yield from self._mutated(node, question, True)
            for value in self._values.of(node):
                if value.kind in (Kind.FUNCTION, Kind.METHOD):
                    yield from self._hidden(value.ref, question)

    def _is_new_op(self, node: ast.expr) -> bool:
        return not isinstance(node, ast.Name) and bool(self._summaries.builds(node))

    def _rebindings(self, name: ast.Name, question: _Question) -> Iterator[Variation]:
        owner, extent = scope_of(name).owner_of(name.id), question.extent
        if target := comprehension_binding(name):
            bindings: list[ast.AST] = [target]
        elif owner in question.inside or is_self(name):
            return
        else:
            bindings = [*all_bindings(owner, name.id), *_hidden_bindings(owner, name.id)]
        is_local = isinstance(extent, Lifetime) and owner.is_function
        held = [b for b in bindings if b not in question.ignored and (is_local or extent.holds(b))]
        if not held or (scope_of(name) in question.inside and comprehension_binding(name)):
            return
        if hidden := set(held).intersection(_hidden_bindings(owner, name.id)):
            yield Variation(name, min(hidden, key=start))
        sole = sole_binding(name) if question.follows and not reaching(name).is_open else None
        if sole and isinstance(sole, ast.alias | ast.FunctionDef):
            return
        is_earlier = sole and scope_of(sole) is scope_of(name) and start(sole) < start(name)
        value = assigned_value(sole) if sole and is_earlier else None
        if value is None or is_within(name, value):
            yield Variation(name, held[0])
        elif found := next(self._variations(value, question, False), None):
            yield Variation(name, parent(value), found.is_mutation)

    def _attribute(self, node: ast.Attribute, question: _Question) -> Iterator[Variation]:
        yield from self._variations(node.value, question, False)
        owners = self._values.of(node.value)
        if all(owner.kind is Kind.TENSORFLOW for owner in owners):
            return
        stores: list[ast.AST] = [
            store
            for store in self._classes.stores_named(scope_of(node).module, node.attr)
            if self._may_be_same(store.value, node.value) and scope_of(store) not in question.inside
        ]
        for owner in owners:
            module = self._project.module_at(owner.ref) if owner.kind is Kind.MODULE else None
            stores += all_bindings(module.scope, node.attr) if module else []
        yield from (Variation(node, store) for store in stores if question.extent.holds(store))
        for function in self._call_graph.called(node):
            yield from self._pure_call(node, function, question)
        if node.attr not in ("shape", "dtype", "ndim"):
            yield from self._mutated(node.value, question, False)

    def _may_be_same(self, one: ast.expr, other: ast.expr) -> bool:
        mine, theirs = (
            {(v.kind, v.ref if v.kind is Kind.INSTANCE else None) for v in self._values.of(node)}
            for node in (one, other)
        )
        return bool(mine & theirs) or (Kind.UNKNOWN, None) in mine | theirs

    def _call(self, call: ast.Call, question: _Question) -> Iterator[Variation]:
        action, called = self._actions.of(call), self._call_graph.called(call)
        for function in called:
            yield from self._pure_call(call, function, question)
        if action and action.effect is Effect.LOOKUP:
            if changer := self._builders.collection_changer(call, question.extent):
                yield Variation(call, changer)
        elif action:
            is_new = action.symbol and action.symbol.result in _STATEFUL_OBJECTS
            if is_new or action.effect not in (Effect.NONE, Effect.CONTEXT):
                yield Variation(call, call)
        elif not called and not self.is_pure_call(call):
            yield Variation(call, call)
        yield from self._variations(receiver(call) or call.func, question, not called)
        is_shallow = last_name(call.func) == "len"
        for given in arguments(call):
            yield from self._variations(given, question, not is_shallow)
            yield from self._mutated(given, question, False) if is_shallow else ()

    def is_pure_call(self, call: ast.Call) -> bool:
        behaviour = self._symbols.behaviour(call)
        return bool(behaviour and behaviour.pure)

    def is_pure(self, node: ast.AST) -> bool:
        """Whether evaluating it once more, or once less, changes nothing."""
        for inner in ast.walk(node):
            if isinstance(inner, ast.Yield | ast.YieldFrom | ast.Await | ast.NamedExpr):
                return False
            if isinstance(inner, ast.Call):
                action, called = self._actions.of(inner), self._call_graph.called(inner)
                if action:
                    is_pure = action.effect in (Effect.NONE, Effect.LOOKUP, Effect.CONTEXT)
                elif called:
                    is_pure = all(self._builders.of(f).is_pure for f in called)
                else:
                    is_pure = self.is_pure_call(inner)
                if not is_pure:
                    return False
        return True

    def _pure_call(
        self, site: ast.expr, function: Scope, question: _Question
    ) -> Iterator[Variation]:
        if not self._builders.of(function).is_pure:
            yield Variation(site, site)
        yield from self._hidden(function, question)

    def _hidden(self, function: Scope, question: _Question) -> Iterator[Variation]:
        if function in question.inside:
            return
        builder = self._builders.of(function)
        inner = replace(question, inside={*question.inside, *builder.functions})
        for read in builder.reads:
            yield from self._variations(read, inner, True)

    def _mutated(self, node: ast.AST, question: _Question, is_deep: bool) -> Iterator[Variation]:
        objects = self._mutation.objects(node, is_deep)
        parts = question.extent.parts if objects else []
        found = {c for part in parts for o in objects for c in self._mutations_in(part).get(o, ())}
        for culprit in sorted(filter(question.extent.holds, found), key=start):
            is_moved = any(is_within(binding, culprit) for binding in question.ignored)
            if scope_of(culprit) not in question.inside and not is_moved:
                yield Variation(node, culprit, True)

    def _mutations_in(self, extent: Extent) -> dict[Hashable, list[ast.AST]]:
        if extent not in self._mutations:
            found = self._mutations[extent] = {}
            for node in extent.operations:
                may_change = not isinstance(node, ast.Attribute)
                for changed in self._mutation.changed_by(node) if may_change else ():
                    if not self._is_being_filled(changed, node):
                        found.setdefault(changed, []).append(node)
        return self._mutations[extent]

    def _is_being_filled(self, changed: Hashable, operation: ast.AST) -> bool:
        """Whether a function changes a local that it has just made, before it runs anything."""
        scope = scope_of(operation)
        is_own = isinstance(changed, ast.expr | ast.AugAssign) and scope_of(changed) is scope
        subject = receiver(operation) or getattr(
            operation, "target", getattr(operation, "value", None)
        )
        is_local = isinstance(subject, ast.Name) and scope.is_function and not scope.body.yields
        return is_own and is_local and not self._running.is_running(scope)


def _hidden_bindings(owner: Scope, name: str) -> Iterator[ast.AST]:
    """What may rebind a variable without naming it as a target of its own scope."""
    module = owner.module
    for word in ("exec", "globals") if owner.outer is None else ("exec",):
        for scope in module.scopes_mentioning(word):
            yield from (load for load in scope.body.loads.get(word, ()) if _may_rebind(load))
    # In Python 2 a list comprehension has no scope of its own.
    yield from owner.body.list_targets.get(name, ()) if module.source.is_python2 else ()


def _may_rebind(builtin: ast.Name) -> bool:
    above = parent(parent(builtin))
    is_stored = isinstance(above, ast.Subscript) and not is_load(above)
    return builtin.id == "exec" or is_stored or last_name(above) == "update"
