"""The words in which a finding says what repeats it."""

from __future__ import annotations

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.planning.wording import quoted
from tfhoist.rules.rule import Remark


def how_often(cause: Cause) -> str:
    if cause.entry:
        return f"on each call of `{cause.entry.name}`"
    return "on each call, and a loop makes the calls" if cause.calls else "on each pass of the loop"


def loop_remark(program: Program, cause: Cause) -> Remark:
    if cause.entry:
        return (
            cause.entry.node,
            f"`{cause.entry.name}` {program.entry_points.describe(cause.entry)}",
        )
    assert cause.loop is not None
    return cause.loop, "this loop repeats it"


def chain_remarks(cause: Cause) -> tuple[Remark, ...]:
    return tuple((site, f"calls {quoted(getattr(site, 'func', site))}") for site in cause.calls)
