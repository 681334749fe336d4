"""`built-after-finalize`: an op that is built when its graph no longer takes any."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tfhoist.analysis.regions.finalized import LateBuild, late_builds, scopes_that_may_finalize
from tfhoist.planning.before_finalizing import before_finalizing
from tfhoist.planning.ladder import climb
from tfhoist.planning.load import as_load
from tfhoist.planning.wording import quoted
from tfhoist.rules.growth import main_site
from tfhoist.rules.rule import Fault, Rule, Search

_ADVICE = "Build it before the graph is finalized, with a placeholder for whatever changes"
_ASSUMPTION = "this assumes that nothing relies on the error that it raises now"


def _find(search: Search) -> Iterator[Fault]:
    scopes = (scope for module in search.modules for scope in scopes_that_may_finalize(module))
    for scope in search.each_scope(scopes):
        yield from map(_fault, late_builds(search.program, scope))


def _fault(late: LateBuild) -> Fault:
    region, finalizer = late
    _, plan, refusal = climb(region, (as_load, partial(before_finalizing, finalizer=finalizer)))
    if plan:
        plan.assumption = "; ".join(filter(None, [_ASSUMPTION, plan.assumption]))
    site = main_site(region)
    return Fault(
        RULE.name,
        site,
        f"{quoted(site)} adds to a graph that is finalized, so it raises RuntimeError",
        plan.summary().replace("the loop", "the graph is finalized") if plan else _ADVICE,
        plan,
        refusal,
        chain=((finalizer, "this finalizes the graph"),),
        covers=tuple(region.units),
    )


RULE = Rule("built-after-finalize", _find)
