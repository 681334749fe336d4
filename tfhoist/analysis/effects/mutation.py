"""Which objects a stretch of code may change in place."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator

from tfhoist.analysis.effects.actions import Actions
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.syntax.tree import argument, arguments, is_load, last_name, receiver
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.containers import Containers
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.value import UNLISTED, Value
from tfhoist.catalog.model import CONTAINERS, MUTABLE, Kind

_NAMESPACES = frozenset({Kind.TENSORFLOW, Kind.EXTERNAL, Kind.MODULE})


class Mutation:
    """An object is known by where it was made, so all of its aliases and views look alike."""

    def __init__(
        self,
        values: ValueAnalysis,
        containers: Containers,
        calls: Calls,
        symbols: Symbols,
        actions: Actions,
    ) -> None:
        self._values = values
        self._containers = containers
        self._calls = calls
        self._symbols = symbols
        self._actions = actions
        self._changed: dict[ast.AST, frozenset[Hashable]] = {}

    def objects(self, node: ast.AST, is_deep: bool) -> frozenset[Hashable]:
        """The changeable objects that an expression may be or, if deep, may hold."""
        found = set(self._values.of(node))
        pending = list(found) if is_deep else []
        while pending:
            value = pending.pop()
            if value.kind in CONTAINERS:
                fresh = self._containers.items(value) - found
                found |= fresh
                pending += fresh
        return frozenset(
            _identity(value, node) for value in found - {UNLISTED} if value.kind in MUTABLE
        )

    def changed_by(self, operation: ast.AST) -> frozenset[Hashable]:
        if operation not in self._changed:
            self._changed[operation] = frozenset(self._changed_by(operation))
        return self._changed[operation]

    def _changed_by(self, node: ast.AST) -> Iterator[Hashable]:
        if isinstance(node, ast.Subscript) and not is_load(node):
            yield from self.objects(node.value, is_deep=False)
        elif isinstance(node, ast.AugAssign):
            yield from self.objects(node.target, is_deep=False)
        elif isinstance(node, ast.Call):
            yield from self._changed_by_call(node)

    def _changed_by_call(self, call: ast.Call) -> Iterator[Hashable]:
        if self._actions.of(call) or self._actions.is_unlisted(call) or self._calls.callees(call):
            return
        if out := argument(call, None, "out", "dst"):
            yield from self.objects(out, is_deep=False)
        owner = receiver(call)
        if owner and self._values.kinds(owner) <= _NAMESPACES:
            owner = None
        behaviour = self._symbols.behaviour(call)
        if behaviour and behaviour.mutates and (subject := owner or argument(call, 0)):
            yield from self.objects(subject, is_deep=False)
        elif behaviour is None and not self._values.is_only(call.func, {Kind.CLASS}):
            for given in filter(None, [owner, *arguments(call)]):
                yield from self._reachable(given)

    def _reachable(self, node: ast.expr) -> Iterator[Hashable]:
        """Unseen code may also change whatever the unseen object was made from."""
        yield from self.objects(node, is_deep=True)
        for value in self._values.of(node):
            if value.kind is Kind.UNKNOWN and isinstance(value.origin, ast.Call):
                for given in arguments(value.origin):
                    yield from self.objects(given, is_deep=True)


def _identity(value: Value, node: ast.AST) -> Hashable:
    return value.origin or (value.kind, value.ref or last_name(node))
