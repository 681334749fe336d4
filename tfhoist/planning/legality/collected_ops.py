"""An op that goes into a collection may be found there later, whoever keeps it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.effects.summaries import Build
from tfhoist.analysis.regions.region import Region
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


def later_readers(region: Region, build: Build) -> Iterator[ast.expr]:
    """What may read, after the build, a collection that it adds its ops to."""
    program = region.program
    names = program.collections.holding(build)
    for reader in program.collections.readers(region.scope.module, names) if names else ():
        if program.lifetimes.may_follow(reader, region.units[0]):
            yield reader


def check_not_collected(region: Region, build: Build) -> None:
    if reader := next(later_readers(region, build), None):
        raise Refusal(
            "collected-ops",
            f"{quoted(getattr(build.node, 'func', build.node))} adds each new op to a collection, "
            f"which {quoted(reader)} ({place_of(reader, region.units[0])}) may read afterwards",
        )


def is_collected_if_sooner(region: Region, build: Build) -> bool:
    """Whether a reader that runs before a method would find its op, if the constructor built it."""
    program, method = region.program, region.scope
    names = program.collections.holding(build)
    if not names or not method.owner_class or not program.collections.readers(method.module, names):
        return False
    return program.repetition.cause_of_calls(method, region.subject) is not None
