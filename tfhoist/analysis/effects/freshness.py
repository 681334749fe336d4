"""Expressions that give a new object each time, as against those that hand back a stored one."""

from __future__ import annotations

import ast

from tfhoist.analysis import limits
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    assigned_value,
    dominates,
    dotted,
    is_load,
    last_name,
    loops_around,
    statement_of,
)
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog import conventions
from tfhoist.catalog.model import BUILDING, Effect, Kind


def is_cached(function: Scope) -> bool:
    return any(map(conventions.CACHING.search, function.decorator_names))


class Freshness:
    def __init__(
        self, values: ValueAnalysis, classes: Classes, calls: Calls, symbols: Symbols
    ) -> None:
        self._values = values
        self._classes = classes
        self._calls = calls
        self._symbols = symbols

    def is_new(self, node: ast.expr, depth: int = limits.FRESHNESS_STEPS) -> bool:
        """Whether each pass of the loop around it, or else each call, gives it a new object."""
        if depth == 0:
            return False
        match node:
            case ast.Lambda():
                return True
            case ast.Tuple() | ast.List():
                return any(self.is_new(part, depth) for part in node.elts)
            case ast.Name():
                bindings = reaching(node).bindings
                return bool(bindings) and all(self._is_bound_anew(b, node, depth) for b in bindings)
            case ast.Attribute(attr="name" | "op") if self._values.is_tensor(node.value):
                return self.is_new(node.value, depth)
            case ast.Attribute():
                stores = self._stores_above(node)
                return any(self._is_bound_anew(store, node, depth) for store in stores)
            case ast.BinOp() | ast.UnaryOp():
                return self._values.is_tensor(node)
            case ast.Call():
                return self._makes_new(node, depth)
        return False

    def returns_new(self, function: Scope, depth: int = limits.FRESHNESS_STEPS) -> bool:
        results = function.body.results
        if not results or is_cached(function):
            return False
        return all(self.is_new(result, depth - 1) for result in results)

    def _makes_new(self, call: ast.Call, depth: int) -> bool:
        if symbol := self._symbols.of(call):
            is_passed_on = symbol.name == "convert_to_tensor" or symbol.effect is Effect.SHARED
            return symbol.effect in BUILDING and not is_passed_on
        if last_name(call.func) in ("id", "tuple") and call.args:
            return self.is_new(call.args[0], depth)
        if self._values.is_only(call.func, {Kind.CLASS}):
            classes = [v.ref for v in self._values.of(call.func) if v.kind is Kind.CLASS]
            return all(map(self._is_compared_by_identity, classes))
        callees = self._calls.callees(call)
        return bool(callees) and all(self.returns_new(c.function, depth) for c in callees)

    def _is_compared_by_identity(self, cls: Scope) -> bool:
        classes = self._classes
        return not (cls.decorators or classes.foreign_bases(cls) or classes.method(cls, "__eq__"))

    def _is_bound_anew(self, binding: ast.AST, use: ast.expr, depth: int) -> bool:
        scope = scope_of(use)
        if scope_of(binding) is not scope or last_name(binding) in scope.body.outer_names:
            return False
        if isinstance(binding, ast.arg):
            given = [call.argument_for(binding) for call in self._calls.callers(scope)]
            is_given_anew = all(node and self.is_new(node, depth - 1) for node in given)
            return bool(given) and not loops_around(use) and is_given_anew
        value = assigned_value(binding)
        if value is None or not set(loops_around(use)) <= set(loops_around(binding)):
            return False
        return self.is_new(value, depth - 1)

    def _stores_above(self, read: ast.Attribute) -> list[ast.Attribute]:
        return [
            node
            for node in scope_of(read).body.attributes.get(read.attr, ())
            if not is_load(node) and dotted(node) == dotted(read)
            if statement_of(node) is not statement_of(read) and dominates(statement_of(node), read)
        ]
