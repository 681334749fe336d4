"""Invariance: whether an expression has one value throughout a loop, or in every call."""

from __future__ import annotations

import ast
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tfhoist.analysis.classes import is_self
from tfhoist.analysis.mutation import Mutation
from tfhoist.analysis.reaching import all_bindings, reaching, sole_binding
from tfhoist.analysis.scopes import Scope, comprehension_binding, scope_of
from tfhoist.analysis.summaries import Extent
from tfhoist.analysis.tree import (
    Comprehension,
    arguments,
    assigned_value,
    end,
    is_load,
    is_within,
    last_name,
    outermost_loop_or,
    parent,
    receiver,
    start,
)
from tfhoist.catalog.model import Effect, Kind

if TYPE_CHECKING:
    from tfhoist.analysis.program import Program

_STATEFUL_OBJECTS = (Kind.LAYER, Kind.OPTIMIZER, Kind.AVERAGE)


class Variation(NamedTuple):
    """`subject` may differ because of what happens at `culprit`."""

    subject: ast.AST
    culprit: ast.AST
    is_mutation: bool = False


class Lifetime(Extent):
    """All that may run between two calls of a function: everything but the set-up."""

    def __init__(self, program: Program, function: Scope) -> None:
        super().__init__(program, [])
        self._ways = program.calls.leading_to(c.site for c in program.calls.callers(function))
        modules = program.project.dependants(function.module)
        running = [scope for module in modules for scope in program.repetition.running_in(module)]
        # Each of the others is called by one of these. Many lifetimes share each part.
        tops = [
            s for s in (*running, *self._ways) if not s.is_function or not program.calls.callers(s)
        ]
        self._parts = [program.summaries.whole(function.module)]
        self._parts += [program.summaries.extent(scope.node) for scope in dict.fromkeys(tops)]

    @property
    def parts(self) -> list[Extent]:
        return self._parts

    @cached_property
    def functions(self) -> dict[Scope, None]:
        return {function: None for part in self._parts for function in part.functions}

    def holds(self, node: ast.AST) -> bool:
        scope = scope_of(node)
        if scope.is_function:
            is_store = isinstance(node, ast.Name | ast.Attribute)
            is_foreign = is_store and not is_self(getattr(node, "value", node))
            return is_foreign or not self._program.changes.is_set_up(node)
        last = end(outermost_loop_or(node))
        is_after_call = any(start(site) < last for site in self._ways.get(scope, ()))
        return is_after_call or not self._program.changes.is_set_up(node)


@dataclass(frozen=True)
class _Question:
    extent: Extent
    ignored: Collection[ast.AST]
    """Bindings that move along with the expression."""
    follows: bool
    inside: Collection[Scope] = ()
    """Functions whose own variables do not count."""


class Changes:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._values = program.values
        self.mutation = Mutation(program)
        self._mutations: dict[Extent, dict[Hashable, list[ast.AST]]] = {}
        self._lifetimes: dict[Scope, Lifetime] = {}
        self._set_up: dict[Scope, bool] = {}

    def lifetime(self, function: Scope) -> Lifetime:
        if function not in self._lifetimes:
            self._lifetimes[function] = Lifetime(self._program, function)
        return self._lifetimes[function]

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

    def is_set_up(self, node: ast.AST) -> bool:
        """Whether the node runs only while its module, or its object, is being set up."""
        scope = scope_of(node)
        if scope.is_function:
            return self._is_constructing(scope)
        runs = self._program.repetition.running.get(scope, ())
        outermost = outermost_loop_or(node)
        return not any(start(run) < end(outermost) and self._is_use(run) for run in runs)

    def _is_use(self, site: ast.AST) -> bool:
        called = self._program.summaries.called(site)
        return not called or any(function.name != "__init__" for function in called)

    def _is_constructing(self, function: Scope) -> bool:
        if function not in self._set_up:
            self._set_up[function] = function.name == "__init__"
            if function.name != "__init__" and function.owner_class:
                sites = [call.site for call in self._program.calls.callers(function)]
                self._set_up[function] = bool(sites) and all(
                    scope_of(site).owner_class and self.is_set_up(site) for site in sites
                )
        return self._set_up[function]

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
        return not isinstance(node, ast.Name) and bool(self._program.summaries.builds(node))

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
        program = self._program
        yield from self._variations(node.value, question, False)
        owners = self._values.of(node.value)
        if all(owner.kind is Kind.TENSORFLOW for owner in owners):
            return
        stores: list[ast.AST] = [
            store
            for store in program.classes.stores_named(scope_of(node).module, node.attr)
            if self._may_be_same(store.value, node.value) and scope_of(store) not in question.inside
        ]
        for owner in owners:
            module = program.project.module_at(owner.ref) if owner.kind is Kind.MODULE else None
            stores += all_bindings(module.scope, node.attr) if module else []
        yield from (Variation(node, store) for store in stores if question.extent.holds(store))
        for function in program.summaries.called(node):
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
        program = self._program
        action, called = program.actions.of(call), program.summaries.called(call)
        for function in called:
            yield from self._pure_call(call, function, question)
        if action and action.effect is Effect.LOOKUP:
            if changer := program.builders.collection_changer(call, question.extent):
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
        behaviour = self._program.actions.behaviour(call)
        return bool(behaviour and behaviour.pure)

    def is_pure(self, node: ast.AST) -> bool:
        """Whether evaluating it once more, or once less, changes nothing."""
        program = self._program
        for inner in ast.walk(node):
            if isinstance(inner, ast.Yield | ast.YieldFrom | ast.Await | ast.NamedExpr):
                return False
            if isinstance(inner, ast.Call):
                action, called = program.actions.of(inner), program.summaries.called(inner)
                if action:
                    is_pure = action.effect in (Effect.NONE, Effect.LOOKUP, Effect.CONTEXT)
                elif called:
                    is_pure = all(program.builders.of(f).is_pure for f in called)
                else:
                    is_pure = self.is_pure_call(inner)
                if not is_pure:
                    return False
        return True

    def _pure_call(
        self, site: ast.expr, function: Scope, question: _Question
    ) -> Iterator[Variation]:
        if not self._program.builders.of(function).is_pure:
            yield Variation(site, site)
        yield from self._hidden(function, question)

    def _hidden(self, function: Scope, question: _Question) -> Iterator[Variation]:
        if function in question.inside:
            return
        builder = self._program.builders.of(function)
        inner = replace(question, inside={*question.inside, *builder.functions})
        for read in builder.reads:
            yield from self._variations(read, inner, True)

    def _mutated(self, node: ast.AST, question: _Question, is_deep: bool) -> Iterator[Variation]:
        objects = self.mutation.objects(node, is_deep)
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
                for changed in self.mutation.changed_by(node) if may_change else ():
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
        return is_own and is_local and not self._program.repetition.is_running(scope)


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
