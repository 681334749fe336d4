"""One placeholder for each Variable, where a loop looks up the value that it assigns.

    [v.assign(saved[v.name]) for v in weights]

The run works out `[saved[v.name] for v in weights]`, and feeds that.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.tree import dotted, loops_around, names_in, parent
from tfhoist.catalog.model import Kind, Topic
from tfhoist.planning.placeholders.argument_slots import slot_of
from tfhoist.planning.placeholders.feed import Column
from tfhoist.planning.placeholders.shapes import takes_any_shape


def looked_up_column(region: Region, table: ast.expr) -> Column | None:
    program, item = region.program, parent(table)
    if not isinstance(item, ast.Subscript) or item.value is not table:
        return None
    loop = next(iter(loops_around(item)), None)
    if not isinstance(loop, ast.ListComp) or not region.unit_of(loop) or len(loop.generators) > 1:
        return None
    clause, action = loop.generators[0], program.actions.of(loop.elt)
    variable, variables = clause.target, clause.iter
    if clause.ifs or not isinstance(variable, ast.Name) or parent(item) is not loop.elt:
        return None
    if not action or not action.symbol or action.symbol.topic is not Topic.ASSIGN:
        return None
    peer = slot_of(program, item, 0).peer
    keys = [sole_binding(name) for name in names_in(item.slice)]
    if not peer or {sole_binding(peer), *keys} != {variable} or not keys:
        return None
    # The Variables are gone through three times, and the run has to be able to name them.
    can_repeat = dotted(variables) and Kind.STREAM not in program.values.kinds(variables)
    if not can_repeat or region.is_internal(variables) or not program.invariance.is_pure(item):
        return None
    takes_any = all(map(takes_any_shape, region.builds))
    return Column(clause, variable, item, variable, variables) if takes_any else None
