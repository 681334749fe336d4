"""A rewrite for graph mode is unsafe where the code may be eager: there an op acts at once."""

from __future__ import annotations

import ast

from tfhoist.analysis.regions.region import Region
from tfhoist.planning.plans import Plan
from tfhoist.planning.wording import quoted


def assume_graph_mode(plan: Plan, region: Region, site: ast.AST) -> None:
    release = region.program.releases.of(region.scope.module)
    assumed = release.explained(
        f"this assumes graph mode. In eager mode {quoted(site)} runs at once and leaks nothing, "
        "and the fix would be wrong"
    )
    plan.assumption = f"{plan.assumption}; {assumed}" if plan.assumption else assumed
