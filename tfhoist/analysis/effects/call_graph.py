"""The functions that may run while a stretch of code does."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from tfhoist.analysis import limits
from tfhoist.analysis.components import each_reachable, reachable
from tfhoist.analysis.effects.implicit_calls import ImplicitCalls
from tfhoist.analysis.effects.usage import Usage
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.scopes import (
    Module,
    Scope,
    opened_by,
    operations_in,
    scope_of,
    source_order,
)
from tfhoist.analysis.syntax.tree import (
    OPENS_SCOPE,
    Loop,
    Position,
    arguments,
    end,
    literal,
    parent,
    start,
)
from tfhoist.analysis.values.calls import Calls, in_source_order
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.unresolved import UnresolvedCalls
from tfhoist.analysis.values.value import Value
from tfhoist.catalog import hidden_inputs, python
from tfhoist.catalog.model import Kind

_DECORATED = re.compile(r"@.*\s+(?:[@#].*\s+)*def (\w+)")


class Extent:
    """Some code of one scope, with every function that may run while it does."""

    def __init__(
        self, call_graph: CallGraph, roots: Sequence[ast.AST], whole: Iterable[Scope] = ()
    ):
        """`whole` is read only when the functions are needed."""
        self._call_graph = call_graph
        self.roots = roots
        self._unread_whole = whole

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

    def reaches_any(self, nodes: Sequence[ast.AST]) -> bool:
        """Whether it may. Its functions can be most of the project, so the search has a cap."""
        scopes = set(map(scope_of, nodes))
        if any(map(self.holds_directly, nodes)):
            return True
        functions = enumerate(self.each_function() if scopes else ())
        return any(each in scopes or count == limits.REACHED for count, each in functions)

    @cached_property
    def own_operations(self) -> list[ast.AST]:
        return list(dict.fromkeys(node for root in self.roots for node in operations_in(root)))

    @cached_property
    def functions(self) -> dict[Scope, None]:
        return dict.fromkeys(self._each_function())

    def each_operation(self) -> Iterator[ast.AST]:
        """`operations`, for a search that may stop early. They can be most of the project."""
        yield from self.own_operations
        for function in self.each_function():
            yield from function.body.operations

    def each_function(self) -> Iterator[Scope]:
        if "functions" in vars(self):
            yield from self.functions
            return
        found: dict[Scope, None] = {}
        for function in self._each_function():
            found[function] = None
            yield function
        self.functions = found

    @cached_property
    def _whole(self) -> list[Scope]:
        return list(self._unread_whole)

    def _each_function(self) -> Iterator[Scope]:
        graph = self._call_graph
        first = [*self._whole, *(s for node in self.own_operations for s in graph.may_run(node))]
        if self.roots:
            scope = scope_of(self.roots[0])
            first += [inner for inner in scope.body.children if self.holds_directly(inner.node)]
            for node in filter(self.holds_directly, scope.body.driven):
                first += graph.implicit.driving(node)
        return each_reachable(first, graph.may_call)

    @cached_property
    def called_functions(self) -> list[Scope]:
        """Only the functions that it surely enters, which is enough for a report."""
        graph = self._call_graph
        first = [function for node in self.own_operations for function in graph.entered(node)]
        if not self.roots:
            first += self._whole
        return reachable(first, graph.callees)

    @cached_property
    def operations(self) -> list[ast.AST]:
        inner = [node for function in self.functions for node in function.body.operations]
        return [*self.own_operations, *inner]


class CallGraph:
    """`called`, `entered` and `callees` tell what surely belongs to a call. `may_run` and
    `may_call` add what might, and an `Extent` holds all of that."""

    def __init__(
        self,
        project: Project,
        values: ValueAnalysis,
        classes: Classes,
        calls: Calls,
        unresolved: UnresolvedCalls,
        implicit: ImplicitCalls,
        usage: Usage,
    ) -> None:
        self._project = project
        self._values = values
        self._classes = classes
        self._calls = calls
        self._unresolved = unresolved
        self.implicit = implicit
        self._usage = usage
        self._in_background: dict[Module, list[Scope]] = {}
        self._callees: dict[Scope, list[Scope]] = {}
        self._possible: dict[Scope, list[Scope]] = {}
        self._wholes: dict[Module, Extent] = {}
        self._extents: dict[ast.AST, Extent] = {}

    def called(self, node: ast.AST) -> list[Scope]:
        """The project's functions that a call, or the read of a property, enters itself."""
        if isinstance(node, ast.Call) or self.may_be_property(node):
            calls = in_source_order(self._calls.callees(node))
            return list(dict.fromkeys(call.function for call in calls))
        return []

    def may_be_property(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and node.attr in self._decorated

    @cached_property
    def _decorated(self) -> frozenset[str]:
        texts = (module.source.text for module in self._project.modules.values())
        return frozenset(name for text in texts if "@" in text for name in _DECORATED.findall(text))

    def handed(self, node: ast.AST) -> list[Scope]:
        """The project's functions that a call is given as arguments."""
        if not isinstance(node, ast.Call):
            return []
        found = {
            value.ref
            for given in arguments(node)
            for part in getattr(given, "elts", [given])
            for value in self._values.of(part)
            if value.kind in (Kind.FUNCTION, Kind.METHOD)
        }
        return sorted(found, key=lambda function: source_order(function.node))

    def entered(self, node: ast.AST) -> list[Scope]:
        found = self.called(node) + self.handed(node) + self.implicit.at(node)
        if isinstance(node, ast.Call):
            for value in self._values.of(node.func):
                if value.kind is Kind.TRACED and value.ref:
                    found.append(value.ref)
                elif value.kind is Kind.LAYER and value.origin:
                    # A template or a `Lambda` layer runs the function that it was made from.
                    found += self.handed(value.origin)
        return found

    def callees(self, function: Scope) -> list[Scope]:
        if function not in self._callees:
            body = function.body
            found = [s for node in body.operations for s in self.entered(node)]
            found += [s for node in body.driven for s in self.implicit.driving(node)]
            found += body.children if function.is_function else []
            self._callees[function] = list(dict.fromkeys(found))
        return self._callees[function]

    def may_run(self, node: ast.AST) -> list[Scope]:
        return self.entered(node) + self._unresolved_at(node)

    def may_call(self, function: Scope) -> list[Scope]:
        if function not in self._possible:
            body = function.body
            found = [s for node in body.operations for s in self._unresolved_at(node)]
            found += [s for node in function.decorators for s in self._decorating(node)]
            self._possible[function] = list(dict.fromkeys([*self.callees(function), *found]))
        return self._possible[function]

    def _decorating(self, decorator: ast.expr) -> list[Scope]:
        applied = decorator.func if isinstance(decorator, ast.Call) else decorator
        return [value.ref for value in self._values.of(applied) if value.kind is Kind.FUNCTION]

    def _unresolved_at(self, node: ast.AST) -> list[Scope]:
        if not isinstance(node, ast.Call):
            return []
        found = self._unresolved.callees(node)
        is_looked_up = Value(Kind.EXTERNAL, "getattr") in self._values.of(node.func)
        if is_looked_up and len(node.args) > 1 and literal(node.args[1]) is ...:
            owners = [v.ref for v in self._values.of(node.args[0]) if v.kind is Kind.INSTANCE]
            classes = [cls for owner in owners for cls in self._classes.lineage(owner)]
            found = [m for cls in classes for m in cls.body.children if m.name != "__init__"]
        return found

    def extent(self, node: ast.AST) -> Extent:
        """The extent of a loop, a statement or the body of a function."""
        if node not in self._extents:
            self._extents[node] = Extent(self, *self._parts(node))
        return self._extents[node]

    def whole(self, module: Module) -> Extent:
        """The extent of every scope in a module."""
        if module not in self._wholes:
            self._wholes[module] = Extent(self, [], module.scope.with_inner_scopes())
        return self._wholes[module]

    def _parts(self, node: ast.AST) -> tuple[list[ast.AST], list[Scope]]:
        if isinstance(node, OPENS_SCOPE):
            return [], [opened_by(node)]
        if not isinstance(node, Loop):
            return [node], []
        # A thread's own loop is not beside itself.
        scope = scope_of(node)
        beside = self.background(scope.module)
        if beside:
            callers = self._calls.leading_to([node])
            beside = [function for function in beside if function not in callers]
        if not isinstance(node, ast.For):
            return [node], beside
        # The iterable is made before the first pass, but an iterator runs between passes.
        sources = [inner for inner in ast.walk(node.iter) if isinstance(inner, ast.expr)]
        iterators = [function for source in sources for function in self.implicit.driving(source)]
        return [node.target, *node.body], [*iterators, *beside]

    def background(self, module: Module) -> list[Scope]:
        """What may run at any time: threads, signal handlers, hooks and the bodies of `py_func`."""
        if module not in self._in_background:
            starters = self._usage.of_library(module, *python.RUN_IN_BACKGROUND)
            starters += self._usage.of(module, *hidden_inputs.RUN_BY_SESSIONS, *hidden_inputs.HOOKS)
            found = []
            for above in map(parent, starters):
                found += self.handed(above)
                if isinstance(above, ast.ClassDef):
                    family = self._classes.family(opened_by(above))
                    methods = [method for cls in family for method in cls.body.children]
                    found += [method for method in methods if method.name != "__init__"]
            self._in_background[module] = sorted(set(found), key=lambda f: source_order(f.node))
        return self._in_background[module]
