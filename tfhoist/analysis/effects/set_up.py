"""Code that runs only while its module, or its object, is being set up."""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.call_graph import CallGraph
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import end, outermost_loop_or, start
from tfhoist.analysis.values.calls import Calls


class SetUp:
    def __init__(self, calls: Calls, call_graph: CallGraph, running: Running) -> None:
        self._calls = calls
        self._call_graph = call_graph
        self._running = running
        self._constructing: dict[Scope, bool] = {}

    def includes(self, node: ast.AST) -> bool:
        """Whether the node runs only while its module, or its object, is being set up."""
        scope = scope_of(node)
        if scope.is_function:
            return self._is_constructing(scope)
        runs = self._running.sites.get(scope, ())
        outermost = outermost_loop_or(node)
        return not any(start(run) < end(outermost) and self._is_use(run) for run in runs)

    def _is_use(self, site: ast.AST) -> bool:
        called = self._call_graph.called(site)
        return not called or any(function.name != "__init__" for function in called)

    def _is_constructing(self, function: Scope) -> bool:
        if function not in self._constructing:
            self._constructing[function] = function.name == "__init__"
            if function.name != "__init__" and function.owner_class:
                sites = [call.site for call in self._calls.callers(function)]
                self._constructing[function] = bool(sites) and all(
                    scope_of(site).owner_class and self.includes(site) for site in sites
                )
        return self._constructing[function]
