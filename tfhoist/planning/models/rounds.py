"""One round of a loop, or one call of an objective, and what runs before and after it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from tfhoist.analysis.components import each_reachable
from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.scopes import Scope, opened_by, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    end,
    loops_around,
    outermost_loop_or,
    start,
    statement_of,
)
from tfhoist.catalog.model import GRAPH_OBJECTS, Kind

_EAGER_OBJECTS = frozenset({Kind.MODEL, Kind.LAYER, Kind.OPTIMIZER})
_EVERYWHERE = (1 << 30, 0)


class Round:
    def __init__(self, program: Program, node: ast.For | ast.While | ast.FunctionDef) -> None:
        self.program = program
        self.node = node
        self.function = opened_by(node) if isinstance(node, ast.FunctionDef) else None
        self.scope = self.function or scope_of(node)
        self.extent = program.call_graph.extent(node)
        self.is_eager = program.releases.mode(self.scope.module) is Mode.EAGER
        self.perishable = _EAGER_OBJECTS if self.is_eager else GRAPH_OBJECTS | {Kind.SUPERVISOR}
        """The kinds of value that belong to the graph, or the Keras state, of one round."""

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [each for each in self.extent.operations if isinstance(each, ast.Call)]

    @cached_property
    def ways(self) -> dict[Scope, list[ast.AST]]:
        """For each scope that leads to the first round, the places in it that do."""
        complete = self.program.complete
        return complete.ways_by_scope(
            complete.possible_sites(self.function) if self.function else [self.node]
        )

    @cached_property
    def earlier_operations(self) -> list[ast.AST]:
        """All that may run before a round, apart from the other rounds."""
        return list(self.each_earlier_operation())

    def each_earlier_operation(self) -> Iterator[ast.AST]:
        """The same, for a search that may stop early. They can be most of the project."""
        return self._with_callees(chain(self._on_the_way(), self._at_import()))

    @cached_property
    def later_operations(self) -> list[ast.AST]:
        """All that the scopes on the way go on to run after the last round."""
        own = (node for scope in self.ways for node in scope.body.operations)
        earlier = set(self.earlier_operations)
        later = (n for n in own if n not in earlier and not self.extent.holds_directly(n))
        return list(self._with_callees(later))

    def _with_callees(self, operations: Iterable[ast.AST]) -> Iterator[ast.AST]:
        own = []
        for node in operations:
            own.append(node)
            yield node
        graph = self.program.call_graph
        entered = [function for node in own for function in graph.may_run(node)]
        # A `with` or a `for` runs the project's context manager or iterator without calling it.
        driven = (node for scope in self.ways for node in scope.body.driven)
        for node in (node for node in driven if not self.extent.holds_directly(node)):
            entered += graph.implicit.driving(node)

        def is_apart(function: Scope) -> bool:
            return function not in self.ways and function is not self.function

        functions = each_reachable(
            filter(is_apart, entered), lambda f: filter(is_apart, graph.may_call(f))
        )
        for function in functions:
            yield from function.body.operations

    def _on_the_way(self) -> Iterator[ast.AST]:
        outer = [sites for scope, sites in self.ways.items() if scope is not self.scope]
        comes_again = any(len(sites) > 1 or loops_around(sites[0]) for sites in outer)
        for scope, sites in self.ways.items():
            last = max(end(outermost_loop_or(statement_of(site))) for site in sites)
            last = _EVERYWHERE if comes_again and scope.is_function else last
            for node in scope.body.operations:
                if start(node) < last and not self.extent.holds_directly(node):
                    yield node

    def _at_import(self) -> Iterator[ast.AST]:
        for module in self.program.project.companions(self.scope.module):
            classes = [child for child in module.scope.body.children if child.is_class]
            for scope in (module.scope, *classes):
                if scope not in self.ways:
                    yield from (n for n in scope.body.operations if not _is_only_for_script(n))


def _is_only_for_script(node: ast.AST) -> bool:
    return any(
        isinstance(above, ast.If) and child in above.body and "__name__" in ast.unparse(above.test)
        for child, above in ancestors(node)
    )
