"""What a function does besides building ops, and what it reads besides its arguments."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfhoist.analysis.components import reachable
from tfhoist.analysis.effects.actions import Actions
from tfhoist.analysis.effects.call_graph import CallGraph
from tfhoist.analysis.effects.freshness import is_cached
from tfhoist.analysis.effects.graph_collections import Collections
from tfhoist.analysis.effects.laziness import Laziness
from tfhoist.analysis.effects.mutation import Mutation
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import is_load, last_name, parent, receiver
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog import conventions, python
from tfhoist.catalog.model import Effect, Kind


@dataclass
class Builder:
    functions: list[Scope]
    """The function, and all that it may enter."""
    reads: list[ast.expr] = field(default_factory=list)
    """Globals, captured variables and attributes."""
    lookups: list[ast.Call] = field(default_factory=list)
    effects: list[ast.AST] = field(default_factory=list)
    """What outlasts the call, or differs from one call to the next."""
    prints: list[ast.AST] = field(default_factory=list)
    unseen: list[ast.AST] = field(default_factory=list)
    unlisted: list[ast.AST] = field(default_factory=list)
    """Calls into TensorFlow of which the catalog knows nothing."""
    is_lazy: bool = False
    """Its first call may build what later calls reuse."""

    @property
    def is_pure(self) -> bool:
        return not (self.effects or self.prints or self.unseen or self.lookups)


class Builders:
    def __init__(
        self,
        values: ValueAnalysis,
        symbols: Symbols,
        call_graph: CallGraph,
        actions: Actions,
        mutation: Mutation,
        laziness: Laziness,
        collections: Collections,
    ) -> None:
        self._values = values
        self._symbols = symbols
        self._call_graph = call_graph
        self._actions = actions
        self._mutation = mutation
        self._laziness = laziness
        self._collections = collections
        self._known: dict[Scope, Builder] = {}

    def of(self, function: Scope) -> Builder:
        if function not in self._known:
            builder = Builder(reachable([function], self._entered))
            for scope in builder.functions:
                for decorator in scope.decorators:
                    self._note_decorator(decorator, builder)
                if not is_cached(scope):
                    self._note_variables(scope, builder)
                    for node in scope.body.operations:
                        self._note_operation(node, builder)
                builder.is_lazy |= is_cached(scope)
            self._known[function] = builder
        return self._known[function]

    def _entered(self, function: Scope) -> list[Scope]:
        return [] if is_cached(function) else self._call_graph.callees(function)

    def _note_decorator(self, decorator: ast.expr, builder: Builder) -> None:
        """A wrapper runs on each call too, and its name does not show what it does."""
        applied = decorator.func if isinstance(decorator, ast.Call) else decorator
        if last_name(applied) in ("setter", "deleter"):
            return
        for value in self._values.of(applied):
            if value.kind is Kind.FUNCTION:
                is_seen = self._only_remembers(value.ref)
            else:
                is_seen = value.kind is Kind.TENSORFLOW or value.ref in python.PLAIN_DECORATORS
            if not is_seen:
                builder.unseen.append(decorator)

    def _only_remembers(self, decorator: Scope) -> bool:
        """Whether its wrappers call the decorated function, and store, only behind a guard."""
        wrappers = decorator.with_inner_scopes()[1:]
        calls = [n for w in wrappers for n in w.body.operations if isinstance(n, ast.Call)]
        guarded = [call for call in calls if self._laziness.is_built_once(call)]
        others = [self._symbols.behaviour(call) for call in calls if call not in guarded]
        return bool(guarded) and all(behaviour and behaviour.pure for behaviour in others)

    def _note_variables(self, scope: Scope, builder: Builder) -> None:
        body = scope.body
        stores: list[ast.AST] = [
            b for name in body.outer_names for b in body.bindings.get(name, ())
        ]
        builder.reads += scope.defaults.values()
        for name, loads in body.loads.items():
            if scope.owner_of(name) is not scope:
                builder.reads += [n for n in loads if _is_whole(n) and not _is_own_target(n)]
        for node in (node for nodes in body.attributes.values() for node in nodes):
            if not is_load(node):
                is_new = scope.name == "__init__" and last_name(node.value) == scope.self_name
                if not is_new:
                    stores.append(node)
            elif _is_whole(node) and _is_path(node):
                is_method = receiver(parent(node)) is node.value
                builder.reads.append(node.value if is_method else node)
        for store in stores:
            self._note_effect(store, builder)

    def _note_effect(self, node: ast.AST, builder: Builder) -> None:
        if self._laziness.is_built_once(node):
            builder.is_lazy = True
        else:
            builder.effects.append(node)

    def _note_operation(self, node: ast.AST, builder: Builder) -> None:
        if isinstance(node, ast.Attribute):
            return
        if isinstance(node, ast.Call) and not self._note_call(node, builder):
            return
        for changed in self._mutation.changed_by(node):
            is_own = (
                isinstance(changed, ast.expr | ast.AugAssign)
                and scope_of(changed) in builder.functions
            )
            if not is_own and not self._actions.of(node):
                self._note_effect(node, builder)
                return

    def _note_call(self, call: ast.Call, builder: Builder) -> bool:
        """Returns whether the call changes one of its arguments, and does nothing else."""
        action, name = self._actions.of(call), last_name(call.func)
        is_raised = isinstance(parent(call), ast.Raise)
        if self._call_graph.called(call) or name == "set_shape" or is_raised:
            return False
        behaviour = self._symbols.behaviour(call)
        if conventions.REPORTING.fullmatch(name) and isinstance(parent(call), ast.Expr):
            builder.prints.append(call)
        elif action:
            # A new layer gets new weights, unless a scope reuses them.
            is_layer = (
                action.effect is Effect.NONE
                and action.symbol
                and action.symbol.name.startswith("keras.layers")
            )
            if action.effect is Effect.LOOKUP and self._collections.read_by(call):
                builder.lookups.append(call)
            elif action.effect in (Effect.CONFIGURE, Effect.RUN, Effect.RESET) or is_layer:
                self._note_effect(call, builder)
        elif behaviour is None and self._actions.is_unlisted(call):
            if not conventions.BUILDS_NOTHING.search(name):
                builder.unlisted.append(call)
        elif behaviour is None:
            is_known = self._values.is_only(call.func, {Kind.CLASS}) or name == "__init__"
            if not is_known:
                builder.unseen.append(call)
        elif not behaviour.pure and not behaviour.mutates and not name.endswith("Error"):
            self._note_effect(call, builder)
        return bool(behaviour and behaviour.mutates and not action)


def _is_whole(node: ast.expr) -> bool:
    return not isinstance(parent(node), ast.Attribute)


def _is_path(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)


def _is_own_target(name: ast.Name) -> bool:
    """Whether it is the variable of a comprehension inside its function, not around it."""
    target = comprehension_binding(name)
    return target is not None and scope_of(target) is scope_of(name)
