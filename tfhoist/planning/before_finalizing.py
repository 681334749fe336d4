"""Move ops to just before the statement that finalizes their graph."""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.tree import block_of, loops_around, start, statement_of
from tfhoist.planning.build_plan import BuildOnce
from tfhoist.planning.first_use import is_bound_in
from tfhoist.planning.legality.harmless_early import hazard
from tfhoist.planning.legality.invariant import Inputs
from tfhoist.planning.legality.movable import terms_for
from tfhoist.planning.placeholders.feed_dicts import deliver
from tfhoist.planning.plans import Home
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


def before_finalizing(region: Region, finalizer: ast.Call) -> BuildOnce:
    program, anchor = region.program, statement_of(finalizer)
    if region.makes_state and loops_around(region.units[0]) != loops_around(anchor):
        raise Refusal(
            "new-state",
            f"each pass of the loop around {quoted(region.sites[0])} creates new Variables. "
            "Sharing them would change the results",
        )
    terms = terms_for(region)
    passed = [s for s in block_of(anchor) if start(anchor) <= start(s) <= start(region.units[-1])]
    extent = Extent(program.call_graph, passed)
    inputs = Inputs(region, terms, extent, passed[-1])
    operands = inputs.read_at_building
    late = [
        *(node for node in operands if any(is_bound_in(node, each) for each in passed)),
        *(n for n in operands if program.invariance.variation(n, extent, region.bindings)),
        *(key.node or region.sites[0] for key in inputs.keys),
        *(feed.value for feed in inputs.feeds if feed.is_keyed),
        *(
            m
            for unit in region.units
            for m in contexts(program, unit, None)
            if m.lineno > anchor.lineno
        ),
    ]
    if not late and (terms.iterator or hazard(region, operands, anchor)):
        raise Refusal(
            "may-raise-earlier",
            f"{quoted(region.sites[0])} may fail, or behave differently, if it is built before "
            f"{place_of(finalizer)}",
        )
    if late:
        raise Refusal(
            "known-after-finalizing",
            f"{quoted(late[0])} depends on what happens after the "
            f"graph is finalized ({place_of(finalizer)})",
        )
    deliver(region, inputs.feeds, None, None)
    return BuildOnce(
        region,
        Home.BEFORE_LOOP,
        anchor,
        feeds=inputs.feeds,
        savers=terms.savers,
        assumption="; ".join(dict.fromkeys(inputs.assumptions)) or None,
    )
