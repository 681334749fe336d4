"""The functions that may run while a stretch of code does."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.scopes import Module, Scope, opened_by, operations_in, scope_of
from tfhoist.analysis.syntax.tree import (
    OPENS_SCOPE,
    Position,
    arguments,
    end,
    is_load,
    own_nodes,
    start,
)
from tfhoist.analysis.values.calls import Calls, in_source_order
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog.model import Kind

_PROPERTY = re.compile(r"(?:property|define_scope)\b.*\s+(?:@.*\s+)*def (\w+)")

_ITERATING = ("__iter__", "__next__", "next", "__getitem__")


class Extent:
    """Some code of one scope, with every function that may run while it does."""

    def __init__(
        self, call_graph: CallGraph, roots: Sequence[ast.AST], whole: Sequence[Scope] = ()
    ):
        self._call_graph = call_graph
        self.roots = roots
        self._whole = whole

    @cached_property
    def _stretches(self) -> list[tuple[Position, Position]]:
        merged: list[tuple[Position, Position]] = []
        for first, last in sorted((start(root), end(root)) for root in self.roots):
            if merged and first <= merged[-1][1]:
                first, earlier = merged.pop()
                last = max(last, earlier)
            merged.append((first, last))
        return merged

    def holds_directly(self, node: ast.AST) -> bool:
        if not self.roots or scope_of(node) is not scope_of(self.roots[0]):
            return False
        index = bisect_right(self._stretches, start(node), key=lambda stretch: stretch[0])
        return index > 0 and end(node) <= self._stretches[index - 1][1]

    @property
    def parts(self) -> list[Extent]:
        """Extents whose operations together are this one's, and whose results can be shared."""
        return [self]

    def holds(self, node: ast.AST) -> bool:
        return self.holds_directly(node) or scope_of(node) in self.functions

    @cached_property
    def own_operations(self) -> list[ast.AST]:
        return list(dict.fromkeys(node for root in self.roots for node in operations_in(root)))

    @cached_property
    def functions(self) -> dict[Scope, None]:
        found = dict.fromkeys(self._whole)
        for node in self.own_operations:
            found.update(dict.fromkeys(self._call_graph.entered(node)))
        if self.roots:
            scope = scope_of(self.roots[0])
            found.update(
                dict.fromkeys(s for s in scope.body.children if self.holds_directly(s.node))
            )
            found.update(dict.fromkeys(self._generators()))
        pending = list(found)
        for function in pending:
            fresh = [callee for callee in self._call_graph.callees(function) if callee not in found]
            found.update(dict.fromkeys(fresh))
            pending += fresh
        return found

    def _generators(self) -> Iterator[Scope]:
        """A generator that was made earlier runs whenever it is advanced."""
        names = {
            name.id: name
            for root in self.roots
            for name in own_nodes(root)
            if isinstance(name, ast.Name)
        }
        for use in filter(is_load, names.values()):
            yield from self._call_graph.generators(use)

    @cached_property
    def operations(self) -> list[ast.AST]:
        inner = [node for function in self.functions for node in function.body.operations]
        return [*self.own_operations, *inner]


class CallGraph:
    def __init__(
        self, project: Project, values: ValueAnalysis, classes: Classes, calls: Calls
    ) -> None:
        self._project = project
        self._values = values
        self._classes = classes
        self._calls = calls
        self._callees: dict[Scope, list[Scope]] = {}
        self._wholes: dict[Module, Extent] = {}
        self._extents: dict[ast.AST, Extent] = {}

    @cached_property
    def _properties(self) -> frozenset[str]:
        texts = (module.source.text for module in self._project.modules.values())
        return frozenset(name for text in texts if "@" in text for name in _PROPERTY.findall(text))

    def called(self, node: ast.AST) -> list[Scope]:
        """The project's functions that a call, or the read of a property, enters itself."""
        if isinstance(node, ast.Call) or getattr(node, "attr", None) in self._properties:
            calls = in_source_order(self._calls.callees(node))
            return list(dict.fromkeys(call.function for call in calls))
        return []

    def handed(self, node: ast.AST) -> list[Scope]:
        """The project's functions that a call is given as arguments."""
        found = {
            value.ref
            for given in (arguments(node) if isinstance(node, ast.Call) else ())
            if isinstance(given, ast.Name | ast.Attribute | ast.Lambda)
            for value in self._values.of(given)
            if value.kind in (Kind.FUNCTION, Kind.METHOD)
        }
        return sorted(found, key=lambda function: start(function.node))

    def entered(self, node: ast.AST) -> list[Scope]:
        if not isinstance(node, ast.Call):
            return self.called(node)
        traced = self._values.of(node.func) if isinstance(node.func, ast.Name) else ()
        inside = [value.ref for value in traced if value.kind is Kind.TRACED and value.ref]
        return self.called(node) + self.handed(node) + inside

    def callees(self, function: Scope) -> list[Scope]:
        if function not in self._callees:
            entered = [s for node in function.body.operations for s in self.entered(node)]
            nested = function.body.children if function.is_function else []
            self._callees[function] = list(dict.fromkeys([*entered, *nested]))
        return self._callees[function]

    def extent(self, node: ast.AST) -> Extent:
        """The extent of a loop, a statement or the body of a function."""
        if node not in self._extents:
            self._extents[node] = Extent(self, *self._parts(node))
        return self._extents[node]

    def whole(self, module: Module) -> Extent:
        """The extent of every scope in a module."""
        if module not in self._wholes:
            scopes = [module.scope]
            for scope in scopes:
                scopes += scope.body.children
            self._wholes[module] = Extent(self, [], scopes)
        return self._wholes[module]

    def _parts(self, node: ast.AST) -> tuple[list[ast.AST], list[Scope]]:
        if isinstance(node, OPENS_SCOPE):
            return [], [opened_by(node)]
        if not isinstance(node, ast.For):
            return [node], []
        # The iterable is made before the first pass, but an iterator runs between passes.
        sources = [
            v
            for inner in ast.walk(node.iter)
            if isinstance(inner, ast.expr)
            for v in self._values.of(inner)
        ]
        classes = [value.ref for value in sources if value.kind is Kind.INSTANCE]
        methods = [self._classes.method(cls, name) for cls in classes for name in _ITERATING]
        parts = [inner for inner in ast.walk(node.iter) if isinstance(inner, ast.expr)]
        generators = [generator for part in parts for generator in self.generators(part)]
        return [node.target, *node.body], [*generators, *filter(None, methods)]

    def generators(self, node: ast.AST) -> list[Scope]:
        """The generator functions whose results the expression may be."""
        values = self._values.of(node)
        return [v.ref for v in values if v.kind is Kind.STREAM and isinstance(v.ref, Scope)]
