"""Where ops that are built on first use can stand, all together."""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    block_of,
    dotted,
    is_within,
    names_in,
    parent,
    start,
    statement_of,
)
from tfhoist.catalog.model import TENSORS, Kind
from tfhoist.planning.legality.cache_keys import Key
from tfhoist.planning.legality.harmless_early import hazard
from tfhoist.planning.legality.invariant import Inputs
from tfhoist.planning.placeholders.feed_dicts import between
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


def check_takes_variables(scope: Scope) -> None:
    """In a class body a new name is a new attribute, and no comprehension there can see it."""
    if scope.is_class:
        raise Refusal(
            "unnamed", "it is built in the body of a class, where no variable can keep it"
        )


def first_use(region: Region, inputs: Inputs) -> ast.stmt:
    """The latest statement before which all the ops can be built."""
    block = _common_block(region)
    needs = _needs(region)
    anchor = next(s for s in block if any(is_within(node, s) for node in needs))
    for unit in region.units:
        holder = next(statement for statement in block if is_within(unit, statement))
        if manager := next(contexts(region.program, unit, holder), None):
            raise Refusal("unnamed", f"only some of its ops are built under {quoted(manager)}")
    for node in inputs.read_at_building:
        if region.unit_of(node) and not _is_same_at(region, node, anchor):
            raise Refusal("unnamed", f"{quoted(node)} changes between the ops that are built on it")
    for feed in inputs.feeds:
        if feed.is_keyed and not _is_same_at(region, feed.value, anchor):
            if _is_later(feed.value, anchor) or is_bound_in(feed.value, anchor):
                raise Refusal(
                    "unnamed", f"{quoted(feed.value)} is not known before its ops are built"
                )
            feed.is_named = True
    early = [u for u in region.units if statement_of(u) not in block or _is_later(u, anchor)]
    operands = inputs.read_at_building
    if early and (culprit := hazard(Region(region.program, early), operands, parent(anchor))):
        raise Refusal("unnamed", f"{quoted(culprit)} stands between some of its ops")
    return anchor


def _common_block(region: Region) -> list[ast.stmt]:
    """The innermost block that holds every unit, from the first one on."""
    for node, _ in ancestors(statement_of(region.units[0])):
        if isinstance(node, ast.stmt) and not is_elif(node):
            block = block_of(node)
            if all(any(is_within(unit, s) for s in block) for unit in region.units):
                return block[block.index(node) :]
    raise Refusal("unnamed", "no one place comes before all of its ops")


def _needs(region: Region) -> list[ast.AST]:
    """The places at which the ops have to exist."""
    needs = [unit for unit in region.units if isinstance(unit, ast.expr)] + [region.units[-1]]
    for binding in region.bindings:
        loads = region.outside_loads(binding)
        is_private = all(
            isinstance(load, ast.Name)
            and not isinstance(parent(load), ast.AugAssign | ast.Delete)
            and scope_of(load) is region.scope
            and set(map(region.unit_of, reaching(load).bindings)) == {region.unit_of(binding)}
            for load in loads
        )
        needs += loads if is_private else [binding]
    return needs


def _is_later(node: ast.AST, anchor: ast.stmt) -> bool:
    return start(statement_of(node)) > start(anchor)


def is_bound_in(node: ast.expr, statement: ast.stmt) -> bool:
    """Whether it reads the variable of a comprehension, which exists only inside the statement."""
    targets = filter(None, map(comprehension_binding, names_in(node)))
    return any(is_within(t, statement) and not is_within(t, node) for t in targets)


def _is_same_at(region: Region, node: ast.expr, anchor: ast.stmt) -> bool:
    """Whether the expression has the same value just before the anchor as where it stands."""
    if is_bound_in(node, anchor):
        return False
    roots = list(between(region.program, anchor, node).roots)
    if _is_later(node, anchor):
        if isinstance(anchor, ast.With) and is_within(node, anchor):
            roots += [item.optional_vars for item in anchor.items if item.optional_vars]
        elif anchor not in region.units and not (
            isinstance(anchor, ast.If) and is_within(node, anchor)
        ):
            roots.append(anchor)
    extent = Extent(region.program.call_graph, roots)
    return not roots or not region.program.invariance.variation(node, extent, region.bindings)


def graph_at_hand(region: Region, anchor: ast.stmt) -> Key:
    """How to name the graph of the ops just before the anchor."""
    values = region.program.values
    sessions = [run.session for run in region.uses.runs if run.session]
    for template, nodes, kinds in (
        ("{}.graph", sessions, {Kind.SESSION}),
        ("{}", region.operands, {Kind.GRAPH}),
        ("{}.graph", region.operands, TENSORS),
    ):
        for node in nodes:
            is_named = dotted(node) and values.kinds(node) and values.kinds(node) <= kinds
            if is_named and _is_same_at(region, node, anchor):
                return Key(template, node)
    return Key("{tf}.get_default_graph()")
