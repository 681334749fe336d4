"""The words in which a fault names its cause, and a plan says what it does."""

from __future__ import annotations

import ast

from tfhoist.analysis.changes import Variation
from tfhoist.analysis.program import Program
from tfhoist.analysis.repetition import Cause
from tfhoist.analysis.scopes import scope_of
from tfhoist.analysis.tree import start
from tfhoist.rules.model import Plan, Remark, quoted
from tfhoist.rules.plans import BuildOnce, Delete, Home, Load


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


def how_it_changes(variation: Variation) -> str:
    subject, culprit = variation.subject, variation.culprit
    if subject is culprit:
        return f"{quoted(subject)}, which may differ each time"
    path = scope_of(culprit).module.source.path
    where = "" if path == scope_of(subject).module.source.path else f" of {path.name}"
    return f"{quoted(subject)}, which changes at line {start(culprit)[0]}{where}"


def what_it_does(plan: Plan) -> str:
    if isinstance(plan, Delete):
        return "Delete it"
    if isinstance(plan, Load):
        return f"Set {quoted(plan.variable)} with `load`, which adds no op"
    assert isinstance(plan, BuildOnce)
    where = {Home.BEFORE_LOOP: "before the loop", Home.CONSTRUCTOR: "in the constructor"}
    text = f"Build it once, {where.get(plan.home, 'on first use')}"
    if plan.feeds:
        text += f", and feed {listed([feed.value for feed in plan.feeds])}"
    if plan.restart:
        text += "; initialize the iterator again each time"
    if plan.savers:
        text += ", with `max_to_keep=None` so that it still keeps every checkpoint"
    return text


def listed(nodes: list[ast.expr]) -> str:
    *others, last = dict.fromkeys(map(quoted, nodes))
    return f"{', '.join(others)} and {last}" if others else last
