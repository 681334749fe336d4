"""The `with` blocks that bear on the ops built inside them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.components import reachable
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import Loop, ancestors, argument, iterations, last_name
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


def lent_contexts(program: Program, loop: Loop) -> Iterator[ast.expr]:
    """The `with` items in which a generator yields to the loop. They hold during each pass."""
    graph = program.call_graph
    sources = [node for _, source in iterations(loop) for node in ast.walk(source)]
    driven = [f for n in sources if isinstance(n, ast.expr) for f in graph.implicit.driving(n)]
    # One generator may hand on the items of another.
    generators = reachable(driven, lambda f: [c for c in graph.callees(f) if c.body.yields])
    for node in (node for generator in generators for node in generator.body.yields):
        for manager in contexts(program, node, None):
            is_own = program.values.kinds(manager) & {Kind.GRAPH, Kind.SESSION}
            if is_own or opened_contexts(program, manager):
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
