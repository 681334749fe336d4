"""What a function does besides building ops, and what it reads besides its arguments."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfhoist.analysis.effects.actions import Actions
from tfhoist.analysis.effects.call_graph import CallGraph, Extent
from tfhoist.analysis.effects.laziness import Laziness, is_cached
from tfhoist.analysis.effects.mutation import Mutation
from tfhoist.analysis.effects.summaries import Summaries
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.syntax.scopes import Scope, code_of, comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import argument, is_load, last_name, parent, receiver
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog import conventions, framework
from tfhoist.catalog.model import Effect, Kind

_MAKES_VARIABLES = (Effect.STATE, Effect.MODEL, Effect.SHARED, Effect.REAPPLIES, Effect.UNLISTED)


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
        summaries: Summaries,
    ) -> None:
        self._values = values
        self._symbols = symbols
        self._call_graph = call_graph
        self._actions = actions
        self._mutation = mutation
        self._laziness = laziness
        self._summaries = summaries
        self._known: dict[Scope, Builder] = {}

    def of(self, function: Scope) -> Builder:
        if function not in self._known:
            builder = self._known[function] = Builder([function])
            for scope in builder.functions:
                if is_cached(scope):
                    builder.is_lazy = True
                    continue
                self._note_variables(scope, builder)
                fresh = self._call_graph.callees(scope)
                builder.functions += [f for f in fresh if f not in builder.functions]
            for scope in builder.functions:
                for node in () if is_cached(scope) else scope.body.operations:
                    self._note_operation(node, builder)
        return self._known[function]

    def _note_variables(self, scope: Scope, builder: Builder) -> None:
        body = scope.body
        stores: list[ast.AST] = [
            b for name in body.outer_names for b in body.bindings.get(name, ())
        ]
        for name, loads in body.loads.items():
            if scope.owner_of(name) is not scope:
                builder.reads += [n for n in loads if _is_whole(n) and not comprehension_binding(n)]
        for node in (node for nodes in body.attributes.values() for node in nodes):
            if not is_load(node):
                is_new = scope.name == "__init__" and last_name(node.value) == scope.self_name
                stores += [] if is_new else [node]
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
        if self._call_graph.called(call) or name == "set_shape":
            return False
        behaviour = self._symbols.behaviour(call)
        if conventions.REPORTING.fullmatch(name) and isinstance(parent(call), ast.Expr):
            builder.prints.append(call)
        elif action:
            # A new layer gets new weights, unless a scope reuses them.
            is_layer = (
                action == (Effect.NONE, action.symbol)
                and action.symbol
                and (action.symbol.name.startswith("keras.layers"))
            )
            if action.effect is Effect.LOOKUP and self.collection_read(call):
                builder.lookups.append(call)
            elif action.effect in (Effect.CONFIGURE, Effect.RUN, Effect.RESET) or is_layer:
                self._note_effect(call, builder)
        elif behaviour is None and self._actions.is_unlisted(call):
            builder.unlisted += [] if name[:1].isupper() or "initializer" in name else [call]
        elif behaviour is None:
            is_known = self._values.is_only(call.func, {Kind.CLASS}) or name == "__init__"
            builder.unseen += [] if is_known else [call]
        elif not behaviour.pure and not behaviour.mutates and not name.endswith("Error"):
            self._note_effect(call, builder)
        return bool(behaviour and behaviour.mutates and not action)

    def collection_read(self, call: ast.AST) -> str | None:
        """The collection on whose present contents the call's result depends."""
        symbol = self._symbols.of(call)
        if not symbol or symbol.effect not in (Effect.LOOKUP, Effect.GATHERS):
            return None
        assert isinstance(call, ast.Call)
        listed = argument(call, 0, "var_list") if symbol.result is Kind.SAVER else None
        if listed and Kind.NONE not in self._values.kinds(listed):
            return None
        if symbol.collection != framework.ANY_COLLECTION:
            return symbol.collection
        key = argument(call, 0, "key", "name")
        text = code_of(key).lower() if key else ""
        known = (framework.VARIABLES, framework.SUMMARIES)
        return next((name for name in known if name in text), symbol.collection)

    def collection_changer(self, reader: ast.AST, extent: Extent) -> ast.AST | None:
        """A call in the extent that may add to the collection that this call reads."""
        collection = self.collection_read(reader)
        for call, action in self._summaries.tensorflow_calls(extent) if collection else ():
            added = action.symbol and action.symbol.collection
            if action.effect in (Effect.SUMMARY, Effect.COLLECTS, Effect.CONFIGURE) and added:
                adds = framework.ANY_COLLECTION in (added, collection) or added == collection
            else:
                is_iterator = action.symbol and action.symbol.result in (
                    Kind.ITERATOR,
                    Kind.DATASET,
                )
                adds = action.effect in _MAKES_VARIABLES and not is_iterator
            if adds:
                return call
        return None


def _is_whole(node: ast.expr) -> bool:
    return not isinstance(parent(node), ast.Attribute)


def _is_path(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)
