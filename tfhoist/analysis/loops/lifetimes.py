"""All that may run between two calls of a function."""

from __future__ import annotations

import ast
import copy
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tfhoist.analysis.components import reachable
from tfhoist.analysis.effects.call_graph import CallGraph, Extent
from tfhoist.analysis.effects.complete import CompleteSearches
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.effects.set_up import SetUp
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of, source_order
from tfhoist.analysis.syntax.tree import (
    Position,
    argument,
    end,
    is_called,
    last_name,
    loops_around,
    outermost_loop_or,
    parent,
    receiver,
    root,
    start,
    statement_of,
)
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import is_self


class _Ways(NamedTuple):
    firsts: dict[Scope, Position]
    """For each scope that leads to a function, the first place in it that does."""
    tops: list[Scope]
    """Those of the scopes that nothing calls."""


class Lifetime(Extent):
    """Everything but the set-up that comes before the first call."""

    def __init__(
        self,
        call_graph: CallGraph,
        set_up: SetUp,
        function: Scope,
        ways: list[_Ways],
        parts: list[Extent],
    ) -> None:
        super().__init__(call_graph, [])
        self._set_up = set_up
        self._function = function
        self._ways = ways
        self._parts = parts
        self.left_out: Collection[ast.AST] = ()

    def without(self, nodes: Collection[ast.AST]) -> Lifetime:
        narrower = copy.copy(self)
        narrower.left_out = nodes
        return narrower

    @property
    def parts(self) -> list[Extent]:
        return self._parts

    def _each_function(self) -> Iterator[Scope]:
        seen = set()
        for part in self._parts:
            for function in part.each_function():
                if function not in seen:
                    seen.add(function)
                    yield function

    def holds(self, node: ast.AST) -> bool:
        if node in self.left_out:
            return False
        if scope_of(node).is_function and _changes_older_object(node):
            return True
        if not self._set_up.includes(node):
            return True
        # A constructor may make the calls itself, and may even hold the whole training loop.
        return self._is_called_before(node, _done_by(node)) or any(
            self._is_called_before(site, _done_by(site) if loops_around(site) else start(site))
            for site in self._set_up.sites_above(node)
        )

    def _is_called_before(self, place: ast.AST, last: Position) -> bool:
        scope = scope_of(place)
        is_earlier = any(way.firsts.get(scope, last) < last for way in self._ways)
        return is_earlier or scope is self._function


class Lifetimes:
    def __init__(
        self,
        project: Project,
        calls: Calls,
        call_graph: CallGraph,
        running: Running,
        set_up: SetUp,
        complete: CompleteSearches,
    ) -> None:
        self._complete = complete
        self._project = project
        self._calls = calls
        self._call_graph = call_graph
        self._running = running
        self._set_up = set_up
        self._known: dict[Scope, Lifetime] = {}
        self._untraced: dict[tuple[int, str], _Ways] = {}

    def of(self, function: Scope) -> Lifetime:
        if function not in self._known:
            self._known[function] = self._lifetime(function)
        return self._known[function]

    def may_follow(self, later: ast.AST, node: ast.AST) -> bool:
        """Whether some other code may run once the node has."""
        ways = self._calls.leading_to([node])
        for place in reachable([later], self._sites_of_scope):
            scope = scope_of(place)
            if any(_may_come_after(place, site) for site in ways.get(scope, ())):
                return True
            if scope.is_function:
                is_top = scope.name == "__init__" or (scope in ways and not scope.owner_class)
                if not is_top and (self._complete.gap(scope) or not self._calls.callers(scope)):
                    return True
            elif scope not in ways:
                # A module's code runs after that of the modules that it imports.
                tops = [way.module for way in ways if not way.is_function]
                if any(scope.module in self._project.dependants(top) for top in tops):
                    return True
        return False

    def _sites_of_scope(self, node: ast.AST) -> list[ast.AST]:
        scope = scope_of(node)
        return [call.site for call in self._calls.callers(scope)] if scope.is_function else []

    def _lifetime(self, function: Scope) -> Lifetime:
        ways = [self._ways_to(self._complete.traced_sites(function))]
        if reads := self._complete.untraced_reads(function):
            # All the methods of one name share these, and there may be hundreds of both.
            key = self._project.circle(function.module), function.name
            if key not in self._untraced:
                self._untraced[key] = self._ways_to(sorted(reads, key=source_order))
            ways.append(self._untraced[key])
        modules = self._project.dependants(function.module)
        running = [scope for module in modules for scope in self._running.running_in(module)]
        # Each of the others is called by one of these. Many lifetimes share each part.
        tops = [*filter(self._is_top, running), *(top for way in ways for top in way.tops)]
        parts = [self._call_graph.whole(function.module)]
        parts += [self._call_graph.extent(scope.node) for scope in dict.fromkeys(tops)]
        parts += [
            self._call_graph.extent(f.node) for f in self._call_graph.background(function.module)
        ]
        return Lifetime(self._call_graph, self._set_up, function, ways, parts)

    def _ways_to(self, sites: Sequence[ast.AST]) -> _Ways:
        found = self._calls.leading_to(sites)
        firsts = {scope: min(map(start, places)) for scope, places in found.items()}
        return _Ways(firsts, list(filter(self._is_top, found)))

    def _is_top(self, scope: Scope) -> bool:
        return not scope.is_function or not self._calls.callers(scope)


def _done_by(node: ast.AST) -> Position:
    """Where it has surely run for the last time. A target is set after the value to its right."""
    statement = statement_of(node)
    return end(outermost_loop_or(statement if isinstance(statement, ast.Assign) else node))


def _changes_older_object(node: ast.AST) -> bool:
    """Whether code in a constructor changes something other than the object that it makes."""
    if isinstance(node, ast.Name):
        return True
    is_store = isinstance(node, ast.Attribute)
    if isinstance(node, ast.Call):
        is_store = last_name(node.func) == "setattr"
        subject = argument(node, 0) if is_store else receiver(node)
    else:
        subject = getattr(node, "target", None) or getattr(node, "value", None)
    if is_store:
        return subject is None or not is_self(subject)
    first = root(subject) if subject else None
    is_global = isinstance(first, ast.Name) and not scope_of(first).owner_of(first.id).is_function
    return is_global and isinstance(first, ast.Name) and not _is_import(first)


def _is_import(name: ast.Name) -> bool:
    return isinstance(sole_binding(name), ast.alias) and is_called(parent(name))


def _may_come_after(place: ast.AST, site: ast.AST) -> bool:
    shares_loop = not set(loops_around(place)).isdisjoint(loops_around(site))
    return shares_loop or (place is not site and end(place) > start(site))
