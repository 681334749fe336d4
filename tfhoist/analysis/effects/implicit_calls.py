"""Code that runs where no call names it: `len(memory)`, `rows[i]`, `next(batches)`."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from tfhoist.analysis.syntax.scopes import Scope, source_order
from tfhoist.analysis.syntax.tree import argument, arguments, is_load, literal, parent, receiver
from tfhoist.analysis.values.classes import Classes, is_property
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import Results
from tfhoist.catalog.model import Kind

_ITERATING = ("__iter__", "__next__", "next", "__getitem__", "__len__")
_CONVERTING = (
    *_ITERATING,
    *("__array__", "__float__", "__int__", "__index__", "__bool__", "__str__", "__format__"),
)
_NOT_OPERATORS = frozenset({"__init__", "__call__", "__del__", "__repr__", *_CONVERTING})
_LOOKS_AT_TYPE = frozenset(
    "isinstance super type id hasattr getattr setattr vars functools.partial".split()
)


class ImplicitCalls:
    def __init__(self, values: ValueAnalysis, results: Results, classes: Classes) -> None:
        self._values = values
        self._results = results
        self._classes = classes

    def at(self, operation: ast.AST) -> list[Scope]:
        """The special methods and generators that a call, a subscript or an operator may run."""
        match operation:
            case ast.Subscript():
                name = "__getitem__" if is_load(operation) else "__setitem__"
                return self._methods(operation.value, [name])
            case ast.BinOp(left=one, right=other) | ast.AugAssign(target=one, value=other):
                return self._operators(one) + self._operators(other)
            case ast.Call():
                return self._in_call(operation)
        return []

    def driving(self, node: ast.expr) -> list[Scope]:
        """What runs while a loop goes through the value, or a `with` enters it."""
        is_entered = isinstance(parent(node), ast.withitem)
        names = ("__enter__", "__exit__") if is_entered else _ITERATING
        return self._methods(node, names) + self.generators(node)

    def generators(self, node: ast.AST) -> list[Scope]:
        """The generator functions whose results the expression may be."""
        values = self._values.of(node)
        found = {v.ref for v in values if v.kind is Kind.STREAM and isinstance(v.ref, Scope)}
        return sorted(found, key=lambda function: source_order(function.node))

    def _in_call(self, call: ast.Call) -> list[Scope]:
        owner = receiver(call)
        found = self.generators(owner) if owner else []
        targets = self._results.targets(call)
        names = {target.ref for target in targets if target.kind is Kind.EXTERNAL}
        if names & {"getattr", "hasattr"} and isinstance(name := literal(argument(call, 1)), str):
            found += filter(is_property, self._methods(call.args[0], [name]))
        if names - _LOOKS_AT_TYPE:
            wanted = ["__len__"] if names == {"len"} else _CONVERTING
            for given in arguments(call):
                found += self._methods(given, wanted) + self.generators(given)
        return found

    def _operators(self, node: ast.expr) -> list[Scope]:
        classes = [c for cls in self._classes_of(node) for c in self._classes.lineage(cls)]
        methods = [method for cls in classes for method in cls.body.children]
        return [m for m in methods if m.name.endswith("__") and m.name not in _NOT_OPERATORS]

    def _methods(self, node: ast.AST, names: Iterable[str]) -> list[Scope]:
        methods = (self._classes.method(c, name) for c in self._classes_of(node) for name in names)
        return [method for method in methods if method]

    def _classes_of(self, node: ast.AST) -> list[Scope]:
        found = {value.ref for value in self._values.of(node) if value.kind is Kind.INSTANCE}
        return sorted(found, key=lambda cls: source_order(cls.node))
