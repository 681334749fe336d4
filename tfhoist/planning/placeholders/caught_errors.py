"""Errors that building raised, that a `try` caught, and that a feed would not raise.

    try:
        sess.run(weights * load(name))      # None raises here. Fed, it is NaN.
    except Exception:
        continue

A feed also cuts 1.5 to 1 for an int32 tensor, and reads "1.5" as a number.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.effects.summaries import Build
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import ancestors, is_within, last_name, literal, same_code
from tfhoist.analysis.values.value import Value
from tfhoist.catalog.model import NUMBERS, Effect, Kind
from tfhoist.planning.placeholders.definitions import DEPTH, definitions
from tfhoist.planning.placeholders.feed import Feed
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_BROAD = frozenset({"Exception", "BaseException"})
_OF_BUILDING = frozenset({"ValueError", "TypeError", "StandardError"})
_SUPPRESS = Value(Kind.EXTERNAL, "contextlib.suppress")


class Catcher(NamedTuple):
    statement: ast.Try | ast.With
    handler: ast.AST
    errors: frozenset[str]
    loop: Extent | None

    @property
    def is_retried(self) -> bool:
        """Whether the loop goes on after it. Ask this last: it may search the whole project."""
        return self.loop is None or self.loop.holds(self.statement)

    @property
    def is_broad(self) -> bool:
        return bool(self.errors & _BROAD)

    def covers(self, runs: Iterable[ast.AST]) -> bool:
        """Whether it catches an error that has moved from building to these runs."""
        return self.is_broad and all(
            scope_of(run) is not scope_of(self.statement)
            or any(is_within(run, inner) for inner in self.statement.body)
            for run in runs
        )


def _catchers(region: Region, node: ast.AST) -> Iterator[Catcher]:
    """The handlers, here or in a caller, that swallow an error of building the node."""
    program, loop = region.program, region.cause.loop if region.cause else None
    for place in program.complete.ways_to(node):
        for child, above in ancestors(place):
            if not isinstance(above, ast.Try | ast.With) or child not in above.body:
                continue
            for handler, errors in _swallowed(program, above):
                if errors & (_BROAD | _OF_BUILDING):
                    extent = program.call_graph.extent(loop) if loop else None
                    yield Catcher(above, handler, errors, extent)


def _swallowed(
    program: Program, statement: ast.Try | ast.With
) -> Iterator[tuple[ast.AST, frozenset[str]]]:
    """Each `except` or `contextlib.suppress`, with the names of its errors."""
    if isinstance(statement, ast.With):
        for manager in (item.context_expr for item in statement.items):
            if isinstance(manager, ast.Call) and _SUPPRESS in program.values.of(manager.func):
                yield manager, _names_in(manager)
        return
    for handler in statement.handlers:
        if not _only_passes_on(handler):
            yield handler, _names_in(followed(handler.type)) if handler.type else _BROAD


def _names_in(node: ast.expr) -> frozenset[str]:
    return frozenset(map(last_name, ast.walk(node)))


def _only_passes_on(handler: ast.ExceptHandler) -> bool:
    jumps = (ast.Continue, ast.Break, ast.Return)
    leaves_early = any(isinstance(node, jumps) for node in ast.walk(handler))
    last = handler.body[-1]
    return isinstance(last, ast.Raise) and last.exc is None and not leaves_early


def catcher_of_bad_value(
    region: Region, value: ast.expr, runs: list[ast.Call], is_cast: bool
) -> ast.AST | None:
    """The handler that may count on an error for this value.

    `is_cast` says that a feed turns whatever it gets into numbers. Otherwise it raises too.
    """
    program = region.program
    for catcher in _catchers(region, value):
        if not is_cast and catcher.covers(runs):
            continue
        is_about_types = is_cast and "TypeError" in catcher.errors
        if is_about_types or _may_be_none(program, value):
            return catcher.handler
        if not _always_converts(program, value) and (not catcher.is_broad or catcher.is_retried):
            return catcher.handler
    return None


def is_caught(region: Region, node: ast.AST) -> bool:
    """Whether the program goes on after an error of building the node."""
    return any(catcher.is_retried for catcher in _catchers(region, node))


def check_no_error_is_lost(region: Region, feed: Feed) -> None:
    runs = [run.call for run in region.uses.runs]
    is_cast = not feed.has_own_dtype and feed.dtype != "string"
    if handler := catcher_of_bad_value(region, feed.value, runs, is_cast):
        raise Refusal(
            "caught-error",
            f"the handler at {place_of(handler, feed.value)} catches the error that a bad "
            f"{quoted(feed.value)}, such as None, raises when the op is built. A feed would not "
            "raise it there",
        )
    # A single placeholder states its value's shape instead. Those of a list state none.
    if feed.column and counts_on_shape_error(region, feed, region.builds):
        raise Refusal(
            "caught-error",
            f"a handler catches the error that a wrong shape in {quoted(feed.value)} raises when "
            "the ops are built. A feed would raise another, with some of them already run",
        )


def counts_on_shape_error(region: Region, feed: Feed, builds: list[Build]) -> bool:
    runs = [run.call for run in region.uses.runs]
    # An assign takes any shape when it runs, if the Variable is a resource.
    raises_in_run = all(build.action.effect is not Effect.STATEFUL for build in builds)
    return any(
        not (raises_in_run and catcher.covers(runs))
        and (not catcher.is_broad or catcher.is_retried)
        for catcher in _catchers(region, feed.value)
    )


def _may_be_none(program: Program, value: ast.expr) -> bool:
    parts = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
    return any(_can_give_none(program, p, DEPTH) and not _is_tested_for_none(p) for p in parts)


def _can_give_none(program: Program, node: ast.AST, depth: int) -> bool:
    """Also where no `None` is written: `table.get(key)`, or a function that may just end."""
    if Kind.NONE in program.values.kinds(node):
        return True
    if isinstance(node, ast.Call):
        if last_name(node.func) == "get" and len(node.args) == 1:
            return True
        if any(map(_may_return_nothing, program.call_graph.called(node))):
            return True
    sources = definitions(program, node) if depth else []
    return any(_can_give_none(program, source, depth - 1) for source in sources)


def _may_return_nothing(function: Scope) -> bool:
    if not isinstance(function.node, ast.FunctionDef):
        return False
    is_bare = any(isinstance(s, ast.Return) and s.value is None for s in function.body.exits)
    return is_bare or not _always_leaves(function.node.body)


def _always_leaves(block: list[ast.stmt]) -> bool:
    match block[-1:]:
        case [ast.If() as choice]:
            return _always_leaves(choice.body) and _always_leaves(choice.orelse)
        case [ast.With() as inner]:
            return _always_leaves(inner.body)
        case [ast.Return() | ast.Raise()]:
            return True
    return False


def _is_tested_for_none(value: ast.expr) -> bool:
    return any(
        isinstance(node, ast.Compare)
        and same_code(node.left, value)
        and literal(node.comparators[0]) is None
        for test in tests_before(value, None)
        for node in ast.walk(test)
    )


def _always_converts(program: Program, value: ast.expr) -> bool:
    """Whether it is of one sort each time, so that building accepts it always or never."""
    kinds = program.values.leaf_kinds(value)
    if kinds <= {Kind.INT, Kind.BOOL} or kinds in ({Kind.FLOAT}, {Kind.STR}, {Kind.ARRAY}):
        return True
    if kinds & NUMBERS:
        return False
    origins = [each.origin for each in program.values.of(value) if each.kind is not Kind.NONE]
    return all(
        isinstance(origin, ast.BinOp) or (origin and program.runs.at(origin)) for origin in origins
    )
