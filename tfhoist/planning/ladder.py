"""Take the first rewrite that is legal. A refusal at one rung falls through to the next."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tfhoist.analysis.components import connected
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.planning.build_once import BuildOnce, place
from tfhoist.planning.placeholders.feed import Observing
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal

Planner = Callable[[Region], Plan | None]
"""It gives None where the rewrite has nothing to do with the region, or raises `Refusal`."""


class Outcome(NamedTuple):
    region: Region
    plan: Plan | None
    refusal: Refusal | None = None


def climb(region: Region, planners: Sequence[Planner]) -> Outcome:
    refusal = None
    for planner in planners:
        try:
            if plan := planner(region):
                return Outcome(region, plan)
        except Refusal as raised:
            refusal = raised
    return Outcome(region, None, refusal)


def sharing_feeds(outcomes: list[Outcome]) -> list[Outcome]:
    """Regions that feed the same run, or the same value, get one plan, and so one feed."""
    marks = {
        index: [(plan.home, m) for feed in plan.feeds for m in (*feed.runs, code_of(feed.value))]
        for index, (_, plan, _) in enumerate(outcomes)
        if isinstance(plan, BuildOnce) and not plan.assumption
    }
    holders = {mark: index for index, own in marks.items() for mark in own}
    links = ((index, holders[mark]) for index, own in marks.items() for mark in own)
    for group in (group for group in connected(marks, links) if len(group) > 1):
        region, own, _ = outcomes[group[0]]
        units = [unit for index in group for unit in outcomes[index].region.units]
        with suppress(Refusal):
            plan = place(Region(region.program, units))
            is_as_good = isinstance(own, BuildOnce) and (plan.home, plan.loop) == (
                own.home,
                own.loop,
            )
            for index in group if is_as_good and not plan.assumption else ():
                outcomes[index] = outcomes[index]._replace(plan=plan)
    return outcomes


def incomplete_plan(region: Region) -> BuildOnce | None:
    """For a region that was refused, the plan that leaves the least to a run."""
    for observing in (Observing.DTYPES, Observing.KEYS):
        with suppress(Refusal):
            plan = place(region, observing)
            if any(feed.is_observed for feed in plan.feeds):
                return plan
    return None
