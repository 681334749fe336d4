"""The program has built the very same op before the loop, so the loop can run that one.

update = copy_weights()              update = copy_weights()
sess.run(update)                     sess.run(update)
for step in range(steps):            for step in range(steps):
    update = copy_weights()              sess.run(update)
    sess.run(update)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    block_of,
    loops_around,
    names_in,
    parent,
    same_code,
)
from tfhoist.planning.build_once import place
from tfhoist.planning.build_plan import BuildOnce, inputs_of, must_wait, namespaces
from tfhoist.planning.legality.movable import terms_for
from tfhoist.planning.own_graph import stays_on_one_graph
from tfhoist.planning.plans import Home, Plan
from tfhoist.planning.wording import place_of, quoted


@dataclass(eq=False)
class UseEarlier(Plan):
    unit: ast.AST
    earlier: ast.Name

    def summary(self) -> str:
        where = place_of(self.earlier, self.unit)
        return f"Run {quoted(self.earlier)} ({where}), which is the same op"


def use_earlier(region: Region) -> UseEarlier | None:
    unit, *others = region.units
    for name, stretch in () if others else _assignments_before(unit):
        if _is_only_run(region, name) and _is_the_same(region, stretch):
            return UseEarlier(unit, name)
    return None


def _assignments_before(unit: ast.AST) -> Iterator[tuple[ast.Name, list[ast.stmt]]]:
    """Each variable that was surely given the same code, with the statements from there on."""
    if isinstance(unit, ast.stmt) and not isinstance(unit, ast.Assign):
        return
    for holder, _ in ancestors(unit):
        if not isinstance(holder, ast.stmt) or loops_around(holder):
            continue
        block = block_of(holder)
        for index, earlier in enumerate(block[: block.index(holder)]):
            match earlier:
                case ast.Assign(targets=[ast.Name() as name], value=value):
                    if same_code(unit, earlier if isinstance(unit, ast.stmt) else value):
                        yield name, block[index + 1 : block.index(holder) + 1]


def _is_only_run(region: Region, name: ast.Name) -> bool:
    """Whether the variable keeps its op, which no run could get along with the loop's own."""
    program, owner = region.program, scope_of(name).owner_of(name.id)
    if scope_of(name) is not region.scope or program.repetition.cause(name, region.subject):
        return False
    is_kept = {*all_bindings(owner, name.id)} <= {name, *region.bindings}
    loads = all_loads(owner, name.id)
    is_run = bool(loads) and all(map(program.uses.fetching, loads))
    return is_kept and is_run and not program.stores.unnamed(owner, name.id)


def _is_the_same(region: Region, stretch: list[ast.stmt]) -> bool:
    program, plan = region.program, place(region)
    if not _is_plain_hoist(plan) or any(contexts(program, region.units[0], parent(stretch[-1]))):
        return False
    extent = Extent(program.call_graph, stretch, program.call_graph.background(region.scope.module))
    terms = terms_for(region)
    inputs = inputs_of(region, terms, extent, stretch[-1])
    reads = [*namespaces(region), *(n for node in inputs.steady for n in names_in(node))]
    is_rebound = any(program.invariance.variation(read, extent, region.bindings) for read in reads)
    is_changed = inputs.keys or inputs.feeds or inputs.assumptions or is_rebound
    is_on_one_graph = stays_on_one_graph(program, {region.scope: []}, extent)
    return is_on_one_graph and not is_changed and not must_wait(region, terms, extent)


def _is_plain_hoist(plan: BuildOnce) -> bool:
    needs_more = plan.feeds or plan.savers or plan.restart or plan.assumption
    return plan.home is Home.BEFORE_LOOP and not needs_more
