"""An op that goes into a collection may be found there later, whoever keeps it."""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.summaries import Build
from tfhoist.analysis.regions.region import Region
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


def later_reader(region: Region, build: Build) -> ast.expr | None:
    """What may read, after the build, a collection that it adds its ops to."""
    program = region.program
    names = program.collections.holding(build)
    if not names:
        return None
    for reader in program.collections.readers(region.scope.module, names):
        if program.lifetimes.may_follow(reader, region.units[0]):
            return reader
    return None


def check_not_collected(region: Region, build: Build) -> None:
    if reader := later_reader(region, build):
        raise Refusal(
            "collected-ops",
            f"{quoted(getattr(build.node, 'func', build.node))} adds each new op to a collection, "
            f"which {quoted(reader)} ({place_of(reader, region.units[0])}) may read afterwards",
        )
