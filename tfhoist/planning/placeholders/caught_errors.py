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

from tfhoist.analysis.effects.summaries import Build
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import ancestors, is_within, last_name, literal, same_code
from tfhoist.catalog.model import NUMBERS, Effect, Kind
from tfhoist.planning.placeholders.feed import Feed
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_BROAD = frozenset({"Exception", "BaseException"})
_OF_BUILDING = frozenset({"ValueError", "TypeError", "StandardError"})


class Catcher(NamedTuple):
    statement: ast.Try
    handler: ast.ExceptHandler
    errors: frozenset[str]
    is_retried: bool
    """The loop goes on after it."""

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
            if not isinstance(above, ast.Try) or child not in above.body:
                continue
            is_retried = loop is None or program.call_graph.extent(loop).holds(above)
            for handler in above.handlers:
                errors = _errors_of(handler)
                if errors & (_BROAD | _OF_BUILDING) and not _only_passes_on(handler):
                    yield Catcher(above, handler, errors, is_retried)


def _errors_of(handler: ast.ExceptHandler) -> frozenset[str]:
    if handler.type is None:
        return _BROAD
    return frozenset(map(last_name, ast.walk(followed(handler.type))))


def _only_passes_on(handler: ast.ExceptHandler) -> bool:
    jumps = (ast.Continue, ast.Break, ast.Return)
    leaves_early = any(isinstance(node, jumps) for node in ast.walk(handler))
    last = handler.body[-1]
    return isinstance(last, ast.Raise) and last.exc is None and not leaves_early


def catcher_of_bad_value(
    region: Region, value: ast.expr, runs: list[ast.Call], is_cast: bool
) -> ast.ExceptHandler | None:
    """The handler that may count on an error for this value.

    `is_cast` says that a feed turns whatever it gets into numbers. Otherwise it raises too.
    """
    program = region.program
    for catcher in _catchers(region, value):
        if not is_cast and catcher.covers(runs):
            continue
        is_counted_on = catcher.is_retried or not catcher.is_broad
        is_about_types = is_cast and "TypeError" in catcher.errors
        if is_about_types or _may_be_none(program, value):
            return catcher.handler
        if is_counted_on and not _always_converts(program, value):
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
            f"the `except` at {place_of(handler, feed.value)} catches the error that a bad "
            f"{quoted(feed.value)}, such as None, raises when the op is built. A feed would not "
            "raise it there",
        )


def counts_on_shape_error(region: Region, feed: Feed, builds: list[Build]) -> bool:
    runs = [run.call for run in region.uses.runs]
    # An assign takes any shape when it runs, if the Variable is a resource.
    raises_in_run = all(build.action.effect is not Effect.STATEFUL for build in builds)
    return any(
        (catcher.is_retried or not catcher.is_broad)
        and not (raises_in_run and catcher.covers(runs))
        for catcher in _catchers(region, feed.value)
    )


def _may_be_none(program: Program, value: ast.expr) -> bool:
    parts = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
    return any(
        Kind.NONE in program.values.kinds(part) and not _is_tested_for_none(part) for part in parts
    )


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
