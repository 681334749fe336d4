"""How each fed value gets from where it was computed to the runs that need it."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.reaching import reaching, reaching_before
from tfhoist.analysis.syntax.scopes import is_elif, operations_in
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    ancestors,
    block_of,
    dominates,
    end,
    has_unpacking,
    is_within,
    last_name,
    loops_around,
    parent,
    start,
    statement_of,
)
from tfhoist.catalog.model import Role
from tfhoist.planning.iterator_restart import Restart, initializes
from tfhoist.planning.legality.harmless_early import expects, own_dependency
from tfhoist.planning.placeholders.feed import Feed
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


def between(program: Program, one: ast.AST, other: ast.AST) -> Extent:
    """The statements that may run after one node and before another, in either order."""
    first, last = sorted((statement_of(one), statement_of(other)), key=start)
    roots: list[ast.AST] = []
    for statement in (node for node, _ in ancestors(first) if isinstance(node, ast.stmt)):
        roots += [
            s for s in block_of(statement) if start(first) < start(s) and end(s) <= start(last)
        ]
    for statement in (node for node, _ in ancestors(last) if isinstance(node, ast.stmt)):
        if is_within(first, statement) and statement is not first:
            break
        roots += [s for s in block_of(statement) if start(first) < start(s) < start(statement)]
        if statement is not last:
            is_loop = isinstance(statement, ast.For | ast.While)
            roots += [statement] if is_loop else _headers(statement)
    inner = [loop for loop in loops_around(other) if not is_within(one, loop)]
    return Extent(program.call_graph, list(dict.fromkeys([*roots, *inner])))


def _headers(statement: ast.stmt) -> list[ast.AST]:
    items = getattr(statement, "items", ())
    parts = [part for item in items for part in (item.context_expr, item.optional_vars)]
    return [part for part in (*parts, getattr(statement, "test", None)) if part]


def deliver(
    region: Region, feeds: list[Feed], iterator: ast.Call | None, restart: Restart | None
) -> None:
    """Choose each feed's runs, and whether its value needs a variable."""
    invariance = region.program.invariance
    for feed in feeds:
        unit = region.unit_of(feed.value)
        assert unit is not None
        later = region.downstream(unit)
        uses = region.uses_of(later)
        last = [use for use in uses.carried if _is_last_one(region, use)]
        feed.is_named |= bool(last)
        if lost := [*uses.escapes, *(use for use in uses.carried if use not in last)]:
            raise Refusal(
                "unnamed",
                f"{quoted(feed.value)} changes, and {quoted(lost[0])} takes the op to where it "
                "cannot be fed",
            )
        for node in filter(None, (feed.value, feed.constant)):
            if block := own_dependency(region.program, node):
                raise Refusal(
                    "unnamed", f"{quoted(feed.value)} changes, and a feed would cut {quoted(block)}"
                )
        if (feed.peer or feed.observes_dtype) and expects(region.program, unit, "TypeError"):
            raise Refusal(
                "unnamed", f"a `try` counts on the TypeError that {quoted(feed.value)} may cause"
            )
        _check_static_uses(region, feed, later)
        feed.runs = list(uses.runs)
        if iterator:
            if not _is_upstream(region, feed, iterator):
                raise Refusal(
                    "unnamed", f"{quoted(feed.value)} changes while the iterator is in use"
                )
            feed.runs = [] if restart else list(filter(initializes, feed.runs))
        for run in feed.runs:
            if not _takes_feeds(run):
                raise Refusal(
                    "unnamed", f"{quoted(feed.value)} changes, and {quoted(run.call)} takes no feed"
                )
        places = [run.call for run in feed.runs] + ([restart.before] if restart else [])
        feed.is_named |= _needs_name(region, feed, places)
    impure = [feed for feed in feeds if not invariance.is_pure(feed.value)]
    for feed in impure if any(feed.is_named for feed in impure) else ():
        feed.is_named = True
    for feed in feeds:
        if feed.is_named:
            _check_can_be_named(region, feed)
        _check_every_path(region, feed)


def check_built_before_runs(region: Region, feeds: list[Feed], anchor: ast.stmt) -> None:
    """A placeholder that is made on first use does not exist on a way round that place."""
    for feed in feeds:
        for run in feed.runs:
            if not (_is_after_loop(region, run.call) or dominates(anchor, run.call)):
                raise Refusal(
                    "unnamed", f"{quoted(feed.value)} changes, and is used in only one branch"
                )


def _is_after_loop(region: Region, node: ast.AST) -> bool:
    return region.level is not None and start(node) > end(region.level)


def _is_last_one(region: Region, use: ast.AST) -> bool:
    """Whether it reads, after the loop, the op that was built last. A variable keeps its value."""
    is_after = _is_after_loop(region, use)
    return (
        is_after and isinstance(use, ast.Name) and reaching(use).bindings <= region.bindings.keys()
    )


def _check_every_path(region: Region, feed: Feed) -> None:
    """A run that another branch reaches too computes the value there as well."""
    for run in feed.runs:
        is_after = _is_after_loop(region, run.call)
        if not (is_after or feed.column or dominates(statement_of(feed.value), run.call)):
            value = feed.value
            is_bound = (
                isinstance(value, ast.Name)
                and not reaching_before(statement_of(run.call), value.id).is_open
            )
            is_looped = any(not is_within(run.call, loop) for loop in loops_around(value))
            if feed.is_named or not (is_bound or is_looped):
                raise Refusal(
                    "unnamed", f"{quoted(value)} changes, and is computed in only one branch"
                )


def _takes_feeds(run: Run) -> bool:
    is_eval = last_name(run.call.func) in ("eval", "get_value")
    return (run.feed_position is not None or is_eval) and not has_unpacking(run.call)


def _is_upstream(region: Region, feed: Feed, iterator: ast.Call) -> bool:
    unit, own = region.unit_of(feed.value), region.unit_of(iterator)
    if unit is None or unit is own:
        return is_within(feed.value, iterator)
    return own in region.downstream(unit)


def _check_static_uses(region: Region, feed: Feed, later: list[ast.AST]) -> None:
    """A size or an axis that is computed from the value would no longer be known at building."""
    if feed.replaced is feed.value:
        return
    actions = region.program.actions
    named = {
        name.id
        for unit in later
        for name in region.bindings
        if is_within(name, unit) and isinstance(name, ast.Name)
    }
    nodes = [n for unit in later for n in ast.walk(unit) if last_name(n) in named]
    for node in (feed.replaced, *nodes):
        call = parent(node)
        symbol = region.program.symbols.of(call)
        if symbol and symbol.parameters and actions.role(node) is Role.STATIC:
            raise Refusal(
                "unnamed", f"{quoted(feed.value)} changes, and {quoted(call)} needs it at building"
            )


def _needs_name(region: Region, feed: Feed, places: Sequence[ast.AST]) -> bool:
    program, value = region.program, feed.value
    is_pure = program.invariance.is_pure(value)
    is_looped = any(map(region.unit_of, loops_around(value)))
    if is_looped and not is_pure:
        raise Refusal("unnamed", f"{quoted(value)} gives each op in the loop a value of its own")
    is_needed = feed.is_keyed and not isinstance(value, ast.Name | ast.Attribute)
    for place in places:
        if isinstance(place, ast.Call) and is_within(value, place):
            continue
        extent = between(program, value, place)
        for node in (value, *([feed.column.item] if feed.column else ())):
            ignored = [
                *region.bindings,
                *(ast.walk(feed.column.clause.target) if feed.column else ()),
            ]
            if culprit := program.invariance.mutator(node, extent):
                raise Refusal(
                    "unnamed", f"{quoted(culprit)} may change {quoted(value)} before the op is run"
                )
            is_needed |= (
                not is_pure or program.invariance.variation(node, extent, ignored) is not None
            )
        is_needed |= len(places) > 1 and not isinstance(value, ast.Name | ast.Attribute)
    return is_needed or (not places and not is_pure)


def _check_can_be_named(region: Region, feed: Feed) -> None:
    """The variable is set just before the statement, so nothing in it may have to come first."""
    value = feed.value
    unit = region.unit_of(value)
    statement = statement_of(unit or value)
    is_conditional = any(is_within(test, statement) for test in tests_before(value, statement))
    is_repeated = isinstance(statement, ast.While) or any(
        isinstance(loop, Comprehension) and not region.unit_of(loop) for loop in loops_around(value)
    )
    earlier = [
        node
        for node in operations_in(statement)
        if isinstance(node, ast.Call) and end(node) <= start(value) and not region.unit_of(node)
    ]
    invariance = region.program.invariance
    is_reordered = not all(map(invariance.is_pure, earlier)) and not invariance.is_pure(value)
    if is_conditional or is_repeated or is_reordered or is_elif(statement):
        raise Refusal(
            "unnamed", f"{quoted(value)} changes, and cannot be computed ahead of its statement"
        )
