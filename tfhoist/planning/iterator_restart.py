"""A new iterator starts from the first row, so one that is shared has to be initialized again."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.tree import (
    ancestors,
    dominates,
    is_within,
    last_name,
    start,
    statement_of,
)
from tfhoist.catalog.model import Kind
from tfhoist.planning.iterators import alternatives
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


@dataclass(frozen=True)
class Restart:
    """A one-shot iterator becomes one that is initialized again where it used to be made."""

    calls: list[ast.Call]
    """Several, if an `if` statement chooses one."""
    run: Run
    before: ast.stmt


def initializes(run: Run) -> bool:
    fetched = ast.walk(run.fetches) if run.fetches else ()
    return any(last_name(node) == "initializer" for node in fetched)


def restart_for(region: Region, iterator: ast.Call) -> Restart | None:
    """Where to initialize it, unless the code does so already."""
    runs = sorted(region.uses.runs, key=lambda run: start(run.call))
    if "one_shot" not in last_name(iterator.func):
        if not any(map(initializes, runs)):
            raise Refusal(
                "iterator-not-initialized",
                f"tfhoist cannot see where the iterator from {quoted(iterator.func)} is "
                "initialized, so it cannot tell that a shared one would start again",
            )
        return None
    sessions = {ast.unparse(run.session) if run.session else "" for run in runs}
    made = statement_of(iterator)
    is_simple = not hasattr(made, "body") and not region.uses.escapes and not region.uses.carried
    if len(sessions) != 1 or any(run.is_keras or run.is_wrapped for run in runs) or not is_simple:
        raise Refusal(
            "iterator-without-session",
            f"each iterator from {quoted(iterator.func)} starts at the first row. A shared one "
            "has to be initialized again, and no single session reads it",
        )
    before = _first_reading(made, runs)
    opened = (i for _, a in ancestors(runs[0].call, before) for i in getattr(a, "items", ()))
    is_too_early = any(Kind.SESSION in region.program.values.kinds(i.context_expr) for i in opened)
    if is_too_early or not all(dominates(before, run.call) for run in runs):
        raise Refusal(
            "iterator-without-restart",
            f"each iterator from {quoted(iterator.func)} starts at the first row. A shared one "
            f"has to be initialized again, and its session is not open at "
            f"{place_of(before, iterator)}, before the first read",
        )
    return Restart(alternatives(region) or [iterator], runs[0], before)


def _first_reading(made: ast.stmt, runs: list[Run]) -> ast.stmt:
    """As late as can be without entering a loop or a branch, for a session may open in between."""
    before = statement_of(runs[0].call)
    for _, above in ancestors(before):
        if is_within(made, above):
            break
        is_shared = all(is_within(run.call, above) for run in runs)
        if not (isinstance(above, ast.With) and is_shared):
            before = statement_of(above)
    return before
