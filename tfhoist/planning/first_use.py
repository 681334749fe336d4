"""Where ops that are built on first use can stand, all together.

    scores = tf.nn.softmax(logits)
    print(step)
    best = tf.argmax(scores)    # the anchor: both ops are built just before this statement
    sess.run(best)

Whatever the ops read has to be the same at the anchor as where it stood.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    block_of,
    is_within,
    names_in,
    parent,
    start,
    statement_of,
)
from tfhoist.planning.legality.harmless_early import hazard
from tfhoist.planning.legality.invariant import Inputs
from tfhoist.planning.placeholders.feed_dicts import between
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


def check_takes_variables(scope: Scope) -> None:
    """In a class body a new name is a new attribute, and no comprehension there can see it."""
    if scope.is_class:
        raise Refusal(
            "in-class-body",
            f"the op is built in the body of class `{scope.name}`, where a new variable would "
            "become an attribute of the class",
        )


def first_use(region: Region, inputs: Inputs) -> ast.stmt:
    """The latest statement before which all the ops can be built."""
    block = _common_block(region)
    needs = _needs(region)
    anchor = next(s for s in block if any(is_within(node, s) for node in needs))
    for unit in region.units:
        holder = next(statement for statement in block if is_within(unit, statement))
        if manager := next(contexts(region.program, unit, holder), None):
            raise Refusal(
                "split-by-with",
                f"some of the ops are built under {quoted(manager)} "
                f"({place_of(manager, unit)}) and others outside it, so they cannot move together",
            )
        if test := _test_in_statement(unit):
            raise Refusal(
                "conditional-expression",
                f"{quoted(unit)} is built only if {quoted(test)} allows it, in the middle of an "
                "expression. Give it an `if` statement of its own",
            )
    for node in inputs.read_at_building:
        if region.unit_of(node) and not is_same_at(region, node, anchor):
            raise Refusal(
                "input-changes-between-ops",
                f"{quoted(node)} ({place_of(node, anchor)}) has another value at "
                f"{place_of(anchor, node)}, where all the ops would be built together",
            )
    for feed in inputs.feeds:
        if feed.is_keyed and not is_same_at(region, feed.value, anchor):
            if is_bound_in(feed.value, anchor):
                raise no_room(region)
            if _is_later(feed.value, anchor):
                raise Refusal(
                    "value-known-too-late",
                    f"a placeholder needs the dtype or shape of {quoted(feed.value)}, which is "
                    f"not computed yet at {place_of(anchor, anchor)}, where the ops would be built",
                )
            feed.is_named = True
    early = [u for u in region.units if statement_of(u) not in block or _is_later(u, anchor)]
    operands = inputs.read_at_building
    if early and (culprit := hazard(Region(region.program, early), operands, parent(anchor))):
        raise Refusal(
            "split-by-test",
            f"{quoted(culprit)} ({place_of(culprit, anchor)}) guards only some of the ops, so "
            "building them all together could raise an error",
        )
    return anchor


def _test_in_statement(unit: ast.AST) -> ast.expr | None:
    """The `queue` of `queue and queue.size().eval()`, if the op may need what it tests."""
    statement = statement_of(unit)
    if unit is statement:
        return None
    read = {name.id for name in names_in(unit)}
    for test in tests_before(unit, statement):
        if is_within(test, statement) and any(name.id in read for name in names_in(test)):
            return test
    return None


def _common_block(region: Region) -> list[ast.stmt]:
    """The innermost block that holds every unit, from the first one on."""
    for node, _ in ancestors(statement_of(region.units[0])):
        if isinstance(node, ast.stmt) and not is_elif(node):
            block = block_of(node)
            if all(any(is_within(unit, s) for s in block) for unit in region.units):
                return block[block.index(node) :]
    raise no_room(region)


def no_room(region: Region) -> Refusal:
    unit = region.units[0]
    return Refusal(
        "no-room-for-statement",
        f"{quoted(unit)} is built inside a lambda, a comprehension or the header of a loop, where "
        "no statement can keep it. Write that code as statements",
    )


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


def is_same_at(region: Region, node: ast.expr, anchor: ast.stmt) -> bool:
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
