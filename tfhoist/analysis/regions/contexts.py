"""The `with` blocks that bear on the ops built inside them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import ancestors, argument, last_name
from tfhoist.catalog.model import PLAIN_DATA, Effect, Kind, Symbol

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
            elif not kinds <= _NEUTRAL or opened_contexts(program, manager):
                yield manager


def _may_switch_graph(program: Program, manager: ast.expr) -> bool:
    if not isinstance(manager, ast.Call):
        return bool(program.usage.of(scope_of(manager).module, "Graph"))
    return last_name(manager.func) != "as_default" and argument(manager, 1, "graph") is not None


def opened_contexts(program: Program, manager: ast.expr) -> list[Symbol]:
    """TensorFlow's contexts that a `with` item opens, by itself or in the project's own manager."""
    functions = program.call_graph.implicit.driving(manager)
    extents = [program.call_graph.extent(function.node) for function in functions]
    calls = [followed(manager), *(node for extent in extents for node in extent.operations)]
    symbols = filter(None, map(program.symbols.of, calls))
    return [symbol for symbol in symbols if symbol.effect is Effect.CONTEXT]
