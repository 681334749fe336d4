"""Code that runs only while its module, or its object, is being set up."""

from __future__ import annotations

import ast

from tfhoist.analysis.components import reachable
from tfhoist.analysis.effects.call_graph import CallGraph
from tfhoist.analysis.effects.complete import CompleteSearches
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import end, last_name, outermost_loop_or, receiver, start
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import is_self


class SetUp:
    def __init__(
        self, calls: Calls, call_graph: CallGraph, running: Running, complete: CompleteSearches
    ) -> None:
        self._calls = calls
        self._call_graph = call_graph
        self._running = running
        self._complete = complete
        self._constructing: dict[Scope, bool] = {}

    def includes(self, node: ast.AST) -> bool:
        """Whether the node runs only while its module, or its object, is being set up."""
        scope = scope_of(node)
        if scope.is_function:
            return self._is_constructing(scope)
        runs = self._running.sites.get(scope, ())
        outermost = outermost_loop_or(node)
        return not any(start(run) < end(outermost) and self._is_use(run) for run in runs)

    def sites_above(self, node: ast.AST) -> list[ast.AST]:
        """The calls on the same object that lead to the node."""
        first = self._own_sites(scope_of(node))
        return reachable(first, lambda site: self._own_sites(scope_of(site)))

    def _is_use(self, site: ast.AST) -> bool:
        called = self._call_graph.called(site)
        return not called or any(function.name != "__init__" for function in called)

    def _is_constructing(self, function: Scope) -> bool:
        """Whether every way to it starts in the constructor of the very object that it gets."""
        if function not in self._constructing:
            methods = reachable([function], self._own_callers)
            self._constructing[function] = all(map(self._serves_constructor, methods))
        return self._constructing[function]

    def _own_callers(self, method: Scope) -> list[Scope]:
        return list(map(scope_of, self._own_sites(method)))

    def _own_sites(self, method: Scope) -> list[ast.AST]:
        calls = self._calls.callers(method) if method.is_function else ()
        return [call.site for call in calls if _is_on_self(call.site)]

    def _serves_constructor(self, method: Scope) -> bool:
        if not method.owner_class:
            return False
        if method.name == "__init__":
            # `self.__init__()` in a `reset` method is among its own callers.
            return True
        sites = [call.site for call in self._calls.callers(method)]
        return bool(sites) and all(map(_is_on_self, sites)) and not self._complete.gap(method)


def _is_on_self(site: ast.expr) -> bool:
    """`self.build()`, `super().build()`, `Base.build(self)`, or the read of `self.property`."""
    owner = site.value if isinstance(site, ast.Attribute) else receiver(site)
    if owner is None:
        return False
    is_super = isinstance(owner, ast.Call) and last_name(owner.func) == "super"
    first = (
        site.args[:1] if isinstance(site, ast.Call) and last_name(site.func) == "__init__" else []
    )
    return is_super or any(map(is_self, [owner, *first]))
