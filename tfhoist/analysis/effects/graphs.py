"""Code that makes a graph of its own, so that what it builds is freed with that graph."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from tfhoist.analysis.effects.laziness import Laziness
from tfhoist.analysis.effects.likely_calls import LikelyCalls
from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.guards import branches_around, waits_for_change
from tfhoist.analysis.syntax.one_pass import runs_once_in
from tfhoist.analysis.syntax.scopes import Scope, opened_by, scope_of
from tfhoist.analysis.syntax.tree import (
    Function,
    Loop,
    ancestors,
    argument,
    call_taking,
    last_name,
    loops_around,
    method_called_on,
    parent,
)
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
        self,
        project: Project,
        values: ValueAnalysis,
        classes: Classes,
        likely: LikelyCalls,
        laziness: Laziness,
    ) -> None:
        self._project = project
        self._values = values
        self._classes = classes
        self._likely = likely
        self._laziness = laziness
        self._sure_ways: dict[tuple[str, ...], set[ast.AST]] = {}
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
        if self._resets_each_time(("clear_session",), node, around):
            return True
        if is_eager:
            return False
        graphs = list(filter(None, self._graphs_around(node)))
        is_made_here = _leads(self._likely.leading_to(graphs), around)
        if is_made_here and any(map(_is_scratch, graphs)):
            return True
        if not self._resets_each_time(("Graph", "reset_default_graph"), node, around):
            return False
        if is_made_here:
            return True
        if sessions := list(self._sessions(runs)):
            return _leads(self._likely.leading_to(sessions), around)
        is_keras = all(run.is_keras for run in runs)
        return is_keras or _leads(self._leading(*_OPENING_SESSIONS), around)

    def _resets_each_time(self, names: tuple[str, ...], node: ast.AST, around: ast.AST) -> bool:
        """Whether a call of one of these comes with each pass, or call, that reaches the node."""
        ways = self._leading(*names)
        if not _leads(ways, around):
            return False
        return any(
            site in self._surely_leading(names) and not self._is_occasional(site, node)
            for site in ways.get(scope_of(node), ())
            if not isinstance(around, Loop) or around in loops_around(site)
        )

    def _surely_leading(self, names: tuple[str, ...]) -> set[ast.AST]:
        """The calls of these names, and of the functions that make such a call each time."""
        if names not in self._sure_ways:
            pending = list(self._spelled(names))
            functions = set()
            for site in pending:
                scope = scope_of(site)
                if scope.is_function and scope not in functions and not self._is_occasional(site):
                    functions.add(scope)
                    pending += [call.site for call in self._likely.callers(scope)]
            self._sure_ways[names] = set(pending)
        return self._sure_ways[names]

    def _is_occasional(self, site: ast.AST, node: ast.AST | None = None) -> bool:
        """Whether the site waits for a change, or runs just once, while the node goes on."""
        branches = branches_around(site, None)
        own = [branch for branch in branches if not (node and branch.holds(node))]
        if not own:
            return False
        is_first_pass = any(runs_once_in(site, loop) for loop in loops_around(site)[:1])
        return (
            any(map(waits_for_change, own))
            or (is_first_pass and node is not None)
            or self._laziness.is_built_once(site)
        )

    def _leading(self, *names: str) -> dict[Scope, list[ast.AST]]:
        """The places that lead to a call of one of these names."""
        if names not in self._ways:
            self._ways[names] = self._likely.leading_to(self._spelled(names))
        return self._ways[names]

    def _spelled(self, names: tuple[str, ...]) -> Iterator[ast.AST]:
        pattern = re.compile(rf"(?:{'|'.join(names)})\(")
        for module in self._project.modules.values():
            if not any(name in module.source.text for name in names):
                continue
            for scope in module.scopes_matching(pattern):
                body = scope.body
                nodes = [
                    node
                    for name in names
                    for node in (*body.attributes.get(name, ()), *body.loads.get(name, ()))
                ]
                if nodes and not is_test(self._classes, scope):
                    yield from (call for call in map(parent, nodes) if not _is_scratch(call))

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


def _is_scratch(graph: ast.AST) -> bool:
    """Whether the graph and its session end with one `with` block, and so renew nothing else."""
    if not isinstance(graph, ast.Call) or last_name(graph.func) != "Graph":
        return False
    manager = call_taking(graph) or method_called_on(graph)
    item = parent(manager) if manager else None
    if not isinstance(item, ast.withitem):
        return False
    items = [node for node in ast.walk(parent(item)) if isinstance(node, ast.withitem)]
    opened = [getattr(each.context_expr, "func", each) for each in items]
    return "Session" in map(last_name, opened)
