"""A `get_variable` that repeats finds the same Variable only if its scope has the same name."""

from __future__ import annotations

from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import argument
from tfhoist.catalog.model import Kind
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


def check_scopes_are_named(region: Region) -> None:
    """TensorFlow numbers a scope that has only a default name, so its Variables are new."""
    program = region.program
    for call in program.usage.calls_of(region.scope.module, "variable_scope"):
        name = argument(call, 0, "name_or_scope")
        is_near = scope_of(call) in (region.scope, *_with_callees(region))
        if is_near and (name is None or Kind.NONE in program.values.kinds(name)):
            raise Refusal(
                "new-state",
                f"{quoted(call)} ({place_of(call, region.units[0])}) may open a new scope each "
                "time, with new Variables. Sharing them would change the results",
            )


def _with_callees(region: Region) -> list[Scope]:
    return [inner for f in region.functions for inner in region.program.builders.of(f).functions]
