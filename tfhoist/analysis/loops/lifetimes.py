"""All that may run between two calls of a function."""

from __future__ import annotations

import ast
from functools import cached_property

from tfhoist.analysis.effects.call_graph import CallGraph, Extent
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.effects.set_up import SetUp
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import end, outermost_loop_or, start
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import is_self


class Lifetime(Extent):
    """Everything but the set-up."""

    def __init__(
        self,
        call_graph: CallGraph,
        set_up: SetUp,
        ways: dict[Scope, list[ast.AST]],
        parts: list[Extent],
    ) -> None:
        super().__init__(call_graph, [])
        self._set_up = set_up
        self._ways = ways
        self._parts = parts

    @property
    def parts(self) -> list[Extent]:
        return self._parts

    @cached_property
    def functions(self) -> dict[Scope, None]:
        return {function: None for part in self._parts for function in part.functions}

    def holds(self, node: ast.AST) -> bool:
        scope = scope_of(node)
        if scope.is_function:
            is_store = isinstance(node, ast.Name | ast.Attribute)
            is_foreign = is_store and not is_self(getattr(node, "value", node))
            return is_foreign or not self._set_up.includes(node)
        last = end(outermost_loop_or(node))
        is_after_call = any(start(site) < last for site in self._ways.get(scope, ()))
        return is_after_call or not self._set_up.includes(node)


class Lifetimes:
    def __init__(
        self, project: Project, calls: Calls, call_graph: CallGraph, running: Running, set_up: SetUp
    ) -> None:
        self._project = project
        self._calls = calls
        self._call_graph = call_graph
        self._running = running
        self._set_up = set_up
        self._known: dict[Scope, Lifetime] = {}

    def of(self, function: Scope) -> Lifetime:
        if function not in self._known:
            self._known[function] = self._lifetime(function)
        return self._known[function]

    def _lifetime(self, function: Scope) -> Lifetime:
        ways = self._calls.leading_to(call.site for call in self._calls.callers(function))
        modules = self._project.dependants(function.module)
        running = [scope for module in modules for scope in self._running.running_in(module)]
        # Each of the others is called by one of these. Many lifetimes share each part.
        tops = [s for s in (*running, *ways) if not s.is_function or not self._calls.callers(s)]
        parts = [self._call_graph.whole(function.module)]
        parts += [self._call_graph.extent(scope.node) for scope in dict.fromkeys(tops)]
        return Lifetime(self._call_graph, self._set_up, ways, parts)
