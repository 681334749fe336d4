"""Whether an expression is a new object again and again, so that a cache keyed by it never hits.

    def wire(self):
        self.x = tf.placeholder(tf.float32)    # made on each call of `clean`,
    def clean(self):
        self.wire()
        self.sess.run(tf.square(self.x))       # so `self.x` is new each time

The search goes back from the expression to the calls that make its values.
"""

from __future__ import annotations

import ast
from functools import cache

from tfhoist.analysis.components import reachable
from tfhoist.analysis.effects.actions import Actions
from tfhoist.analysis.effects.call_graph import CallGraph
from tfhoist.analysis.effects.freshness import is_cached
from tfhoist.analysis.effects.laziness import Laziness
from tfhoist.analysis.effects.stores import Stores
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.loops.repetition import Repetition, Subject
from tfhoist.analysis.syntax.passes import column_of
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import scope_of, source_order
from tfhoist.analysis.syntax.tree import (
    Function,
    assigned_value,
    is_load,
    last_name,
    method_called_on,
    parent,
    receiver,
)
from tfhoist.analysis.values.calls import Calls, in_source_order
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog.model import CONTAINERS, GRAPH_OBJECTS, HOLDS_WEIGHTS, Effect, Kind

_ADDING = ("append", "extend", "insert")


class NewObjects:
    def __init__(
        self,
        values: ValueAnalysis,
        calls: Calls,
        symbols: Symbols,
        call_graph: CallGraph,
        stores: Stores,
        actions: Actions,
        laziness: Laziness,
        repetition: Repetition,
    ) -> None:
        self._values = values
        self._calls = calls
        self._symbols = symbols
        self._call_graph = call_graph
        self._stores = stores
        self._actions = actions
        self._laziness = laziness
        self._repetition = repetition
        self._sources = cache(self._find_sources)

    def maker(self, node: ast.AST, subject: Subject, only: Kind | None = None) -> ast.AST | None:
        """A place that makes a new value for the expression each time, on a graph that lives on."""
        for source in filter(self._makes_object, reachable([node], self._sources)):
            if only and only not in self._values.kinds(source):
                continue
            is_part = self._values.is_only(source, HOLDS_WEIGHTS)
            everywhere = Subject(subject.runs, is_eager=subject.is_eager, may_be_model=is_part)
            if self._repetition.cause(source, everywhere):
                return source
        return None

    def _makes_object(self, node: ast.AST) -> bool:
        if isinstance(node, Function):
            return True
        if isinstance(node, ast.Call) and Kind.CLASS in self._values.kinds(node.func):
            return True
        action = self._actions.of(node)
        symbol = action.symbol if action else None
        if symbol and symbol.effect in (Effect.NONE, Effect.SHARED):
            is_reused = symbol.result in (Kind.VARIABLE, Kind.SESSION)
            return symbol.result in GRAPH_OBJECTS and not is_reused
        return bool(action and action.builds)

    def _find_sources(self, node: ast.AST) -> list[ast.AST]:
        """The places from which the node gets its value, one step back."""
        if self._makes_object(node):
            return []
        match node:
            case ast.arg():
                calls = in_source_order(self._calls.callers(scope_of(node)))
                if scope_of(node).self_name == node.arg:
                    return [owner for call in calls if (owner := receiver(call.site))]
                return [given for call in calls if (given := call.argument_for(node))]
            case ast.Name() | ast.Attribute() if not is_load(node):
                return self._stored_value(node)
            case ast.Name():
                return sorted(reaching(node).bindings, key=source_order)
            case ast.Attribute():
                stores = self._stores.of_attribute(node.value, node.attr)
                is_known = Kind.UNKNOWN not in self._values.kinds(node.value)
                return [*self._results_of(node), *(stores if is_known else [node.value])]
            case ast.Call():
                return self._results_of(node) or self._passed_through(node)
            case ast.Subscript():
                return [node.value]
            case ast.IfExp():
                return [node.body, node.orelse]
            case ast.ListComp() | ast.GeneratorExp():
                return [node.elt]
            case ast.Dict() | ast.BoolOp():
                return list(node.values)
            case ast.List() | ast.Tuple():
                return [*node.elts, *self._added_to(node)]
        return []

    def _added_to(self, made: ast.expr) -> list[ast.AST]:
        calls = filter(None, map(method_called_on, self._calls.carriers([made])))
        additions = [call for call in calls if last_name(call.func) in _ADDING and call.args]
        return sorted((call.args[-1] for call in additions), key=source_order)

    def _stored_value(self, target: ast.AST) -> list[ast.AST]:
        if self._laziness.is_built_once(target):
            return []
        above = parent(target)
        whole = assigned_value(above) if isinstance(above, ast.Tuple) else None
        value = assigned_value(target) or whole or column_of(target)
        return [above] if isinstance(above, ast.AugAssign) else [value] if value else []

    def _results_of(self, site: ast.expr) -> list[ast.AST]:
        called = [f for f in self._call_graph.called(site) if not is_cached(f)]
        return [result for function in called for result in function.body.results]

    def _passed_through(self, call: ast.Call) -> list[ast.AST]:
        """`list(ops)` and `zip(a, b)` hold what they are given."""
        behaviour = self._symbols.behaviour(call)
        return list(call.args) if behaviour and behaviour.result in CONTAINERS else []
