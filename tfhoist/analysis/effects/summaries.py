"""What an expression or a function builds, once the functions that it calls are counted."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tfhoist.analysis.effects.actions import Action, Actions
from tfhoist.analysis.effects.call_graph import CallGraph, Extent
from tfhoist.analysis.effects.graphs import Graphs
from tfhoist.analysis.effects.laziness import Laziness, is_cached
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.syntax.scopes import Scope


class Build(NamedTuple):
    node: ast.AST
    action: Action


class Summaries:
    def __init__(
        self,
        call_graph: CallGraph,
        running: Running,
        graphs: Graphs,
        actions: Actions,
        laziness: Laziness,
    ) -> None:
        self._call_graph = call_graph
        self._running = running
        self._graphs = graphs
        self._actions = actions
        self._laziness = laziness
        self._builds: dict[Scope, list[Build]] = {}
        self._calls_in: dict[Extent, list[Build]] = {}

    def builds(self, node: ast.AST) -> list[Build]:
        """The ops that an expression builds each time, by itself or in functions that run none."""
        action = self._actions.of(node)
        if action:
            return [Build(node, action)] if action.builds else []
        called = self._call_graph.called(node)
        if any(map(self._running.is_running, called)):
            return []
        return [build for function in called for build in self.built_by(function)]

    def built_by(self, function: Scope) -> list[Build]:
        if function not in self._builds:
            self._builds[function] = []
            if not is_cached(function):
                self._builds[function] = list(dict.fromkeys(self._built_by(function)))
        return self._builds[function]

    def _built_by(self, function: Scope) -> Iterator[Build]:
        for node in function.body.operations:
            builds = self.builds(node)
            if (
                builds
                and not self._laziness.is_built_once(node)
                and not self._graphs.is_on_own_graph(node)
            ):
                yield from builds

    def tensorflow_calls(self, extent: Extent) -> list[Build]:
        if extent not in self._calls_in:
            calls = [node for node in extent.operations if isinstance(node, ast.Call)]
            of = self._actions.of
            self._calls_in[extent] = [Build(call, action) for call in calls if (action := of(call))]
        return self._calls_in[extent]
