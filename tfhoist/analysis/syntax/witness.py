"""What a run of the program has shown. It is evidence for a report, and no proof for a fix."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from itertools import pairwise

from tfhoist.analysis.syntax.scopes import Module, Scope, operations_in, scope_of
from tfhoist.analysis.syntax.tree import end, start, statement_of

Route = Sequence[ast.stmt]
"""A statement that added to a graph, and then the statements that called it."""


class Witness:
    def __init__(self, routes: Sequence[Route] = ()) -> None:
        self._building = {route[0] for route in routes}
        self._calls = {pair for route in routes for pair in pairwise(route)}

    def saw_building(self, node: ast.AST) -> bool:
        """Whether the node's statement added to a graph."""
        return bool(self._building) and statement_of(node) in self._building

    def calls_around(self, function: Scope) -> list[ast.Call]:
        """The calls in the statements from which the function was entered."""
        statements = {outer for inner, outer in self._calls if scope_of(inner) is function}
        return [
            node
            for statement in statements
            for node in operations_in(statement)
            if isinstance(node, ast.Call) and statement_of(node) is statement
        ]


def statement_at(module: Module, line: int) -> ast.stmt | None:
    """The innermost statement that reaches over a line."""
    around = [module.scope]
    for scope in around:
        around += scope.children_at(line)
    found = [
        node
        for node in ast.walk(module.scope.node)
        if isinstance(node, ast.stmt) and start(node)[0] <= line <= end(node)[0]
    ]
    return max(found, key=start, default=None)
