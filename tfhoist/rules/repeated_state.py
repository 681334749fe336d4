"""`repeated-state`: Variables, metrics, optimizer slots or a graph that are made again."""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.summaries import Build
from tfhoist.analysis.regions.leaks import Leak, Leftover, first_state, is_metric, result_of, trains
from tfhoist.analysis.regions.region import makes_state
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.catalog.model import Kind
from tfhoist.planning.new_state import plan_for_state
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.growth import GrowthRule


def _matches(leak: Leak) -> bool:
    """Training ops are reported here whether or not their optimizer has slots."""
    is_step = leak.leftover is Leftover.OPS and any(map(trains, leak.region.builds))
    return is_step or leak.leftover is Leftover.STATE


def _describe(leak: Leak) -> tuple[ast.AST, str]:
    site, build = first_state(leak.region)
    how = how_often(leak.cause)
    return site, f"{quoted(site)} makes {_noun(build)} {how}, and the old ones are never freed"


def _noun(build: Build) -> str:
    if is_metric(build):
        return "new metric Variables"
    if trains(build) and not makes_state(build):
        return "new training ops"
    called = last_name(getattr(build.node, "func", build.node))
    if "graph" in called or called == "load":
        return "a copy of the graph"
    nouns = {Kind.OPERATION: "new training ops and slots", Kind.QUEUE: "a new queue"}
    return nouns.get(result_of(build) or Kind.UNKNOWN, "new state")


def _advice(leak: Leak) -> str:
    site, build = first_state(leak.region)
    name = quoted(getattr(site, "func", site))
    if is_metric(build):
        return f"Call {name} once, on placeholders, and run its Variables' initializer to reset it"
    if _noun(build) == "a copy of the graph":
        return f"Call {name} once, and then only `restore` each checkpoint"
    if result_of(build) is Kind.OPERATION:
        return (
            f"Call {name} once, with a placeholder for whatever changes, such as the rate. To "
            "start afresh, run the initializer of the optimizer's Variables"
        )
    if result_of(build) is Kind.VARIABLE:
        return f"Call {name} once, and give the Variable each new value with `load`"
    return f"Call {name} once, before the loop, and feed it whatever changes"


RULE = GrowthRule(
    "repeated-state",
    precedence=11,
    matches=_matches,
    advice=_advice,
    planners=(plan_for_state,),
    describe=_describe,
)
