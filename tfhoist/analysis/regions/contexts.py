"""The `with` blocks that bear on the ops built inside them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import ancestors, argument, last_name
from tfhoist.catalog.model import PLAIN_DATA, Kind

_NEUTRAL = PLAIN_DATA | {Kind.WRITER, Kind.STREAM}


def contexts(program: Program, node: ast.AST, stop: ast.AST | None) -> Iterator[ast.expr]:
    """The `with` items around a node, inside `stop`, that may bear on the ops built there."""
    for child, above in ancestors(node, stop):
        for item in getattr(above, "items", ()) if isinstance(child, ast.stmt) else ():
            manager = item.context_expr
            kinds = program.values.kinds(manager)
            if kinds == {Kind.SESSION}:
                if _may_switch_graph(program, manager):
                    yield manager
            elif not kinds <= _NEUTRAL:
                yield manager


def _may_switch_graph(program: Program, manager: ast.expr) -> bool:
    if not isinstance(manager, ast.Call):
        return bool(program.usage.of(scope_of(manager).module, "Graph"))
    return last_name(manager.func) != "as_default" and argument(manager, 1, "graph") is not None
