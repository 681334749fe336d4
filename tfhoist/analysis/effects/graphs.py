"""Code that makes a graph of its own, so that what it builds is freed with that graph."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.scopes import Scope, opened_by, scope_of
from tfhoist.analysis.syntax.tree import (
    Function,
    ancestors,
    argument,
    last_name,
    loops_around,
    parent,
)
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.unit_tests import is_test
from tfhoist.catalog.model import Kind

_OPENING_SESSIONS = (
    *("Session", "InteractiveSession", "MonitoredSession", "MonitoredTrainingSession"),
    *("SingularMonitoredSession", "managed_session", "get_session"),
)


class Graphs:
    def __init__(
        self, project: Project, values: ValueAnalysis, classes: Classes, calls: Calls
    ) -> None:
        self._project = project
        self._values = values
        self._classes = classes
        self._calls = calls
        self._ways: dict[tuple[str, ...], dict[Scope, list[ast.AST]]] = {}

    def makes_graph(self, function: Scope) -> bool:
        ways = self._leading("Graph", "reset_default_graph"), self._leading("clear_session")
        return any(function in leading for leading in ways)

    def is_on_own_graph(self, node: ast.AST) -> bool:
        """Whether the node builds on a graph that its own function has just made."""
        scope = scope_of(node)
        if "Graph" not in scope.body.attributes:
            return False
        return any(
            origin is not None and scope_of(origin) is scope for origin in self._graphs_around(node)
        )

    def _graphs_around(self, node: ast.AST) -> list[ast.AST | None]:
        """Where the graph of the nearest `with` that sets one was made."""
        values = self._values
        for _, above in ancestors(node):
            for item in reversed(getattr(above, "items", ())):
                graph: ast.expr | None = item.context_expr
                if isinstance(graph, ast.Call) and last_name(graph.func) == "Session":
                    graph = argument(graph, 1, "graph")
                found = (
                    [v.origin for v in values.of(graph) if v.kind is Kind.GRAPH] if graph else []
                )
                if found:
                    return found
        return []

    def is_renewed(
        self, node: ast.AST, around: ast.AST, runs: Sequence[Run], is_eager: bool
    ) -> bool:
        """Whether each pass of a loop, or each call of a function, has a graph of its own."""
        if _leads(self._leading("clear_session"), around):
            return True
        if is_eager or not _leads(self._leading("Graph", "reset_default_graph"), around):
            return False
        leading_to = self._calls.leading_to
        if _leads(leading_to(filter(None, self._graphs_around(node))), around):
            return True
        if sessions := list(self._sessions(runs)):
            return _leads(leading_to(sessions), around)
        is_keras = all(run.is_keras for run in runs)
        return is_keras or _leads(self._leading(*_OPENING_SESSIONS), around)

    def _leading(self, *names: str) -> dict[Scope, list[ast.AST]]:
        """The places that lead to a call of one of these names."""
        if names not in self._ways:
            pattern = re.compile(rf"(?:{'|'.join(names)})\(")
            modules = self._project.modules.values()
            self._ways[names] = self._calls.leading_to(
                parent(node)
                for module in modules
                if any(name in module.source.text for name in names)
                for scope in module.scopes_matching(pattern)
                for name in names
                for node in (*scope.body.attributes.get(name, ()), *scope.body.loads.get(name, ()))
                if not is_test(self._classes, scope)
            )
        return self._ways[names]

    def _sessions(self, runs: Iterable[Run]) -> Iterator[ast.AST]:
        """Where the sessions of these runs were made."""
        for run in runs:
            around = (above for _, above in ancestors(run.call))
            items = [item.context_expr for a in around for item in getattr(a, "items", ())]
            for node in [run.session] if run.session else items:
                for value in self._values.of(node):
                    if value.kind is Kind.SESSION and value.origin:
                        yield value.origin


def _leads(ways: dict[Scope, list[ast.AST]], around: ast.AST) -> bool:
    """Whether one of the ways starts in a function, or in the passes of a loop."""
    if isinstance(around, Function):
        return opened_by(around) in ways
    return any(around in loops_around(site) for site in ways.get(scope_of(around), ()))
