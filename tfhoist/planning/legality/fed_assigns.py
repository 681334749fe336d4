"""Placeholders that only carry a value into a Variable.

    for variable, value in pairs:
        slot = tf.placeholder(variable.dtype, value.shape)
        updates.append(variable.assign(slot))
        feeds[slot] = value
    sess.run(updates, feeds)

`load` can do the same with no op. Failing that, each Variable can keep its two ops.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region, plain_assignment
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Jump,
    argument,
    assigned_value,
    block_of,
    call_taking,
    loops_around,
    names_in,
    parent,
    start,
    statement_of,
)
from tfhoist.catalog.model import Trait, has_trait
from tfhoist.planning.placeholders.feed_dicts import between


@dataclass(frozen=True)
class FedAssign:
    made: ast.Assign
    """The statement that makes the placeholder."""
    assign: ast.Call
    value: ast.expr
    """What is fed."""


@dataclass(frozen=True)
class FedAssigns:
    """All that one run feeds."""

    assigns: list[FedAssign]
    spent: list[ast.stmt]
    """The statements that only make and feed the placeholders."""

    def through(self, assign: ast.Call) -> FedAssign | None:
        return next((each for each in self.assigns if each.assign is assign), None)


def fed_assigns(program: Program, run: Run) -> FedAssigns | None:
    """None unless the run feeds nothing else, and each value wherever its assign is built."""
    found = _entries(program, run)
    if not found:
        return None
    entries, spent = found
    assigns = [_fed_assign(program, run, key, value) for key, value in entries]
    whole = list(filter(None, assigns))
    if not whole or len(whole) < len(assigns):
        return None
    for each in whole:
        spent += [each.made, *_helpers(program, each.made)]
    return FedAssigns(whole, spent)


def one_of_each(region: Region) -> Region | None:
    """The two ops of one pass, where a loop makes a placeholder and an assign for each Variable."""
    for site in region.sites:
        if pair := _shareable(region.program, site):
            is_whole = set(region.sites) == {site, pair.made.value}
            unit = parent(site) if isinstance(parent(site), ast.Assign) else site
            return Region(region.program, [pair.made, unit]) if is_whole else None
    return None


def can_be_shared(region: Region) -> bool:
    """Whether it is such a pair. Two assigns to one Variable race, so one may stand for both."""
    pairs = filter(None, (_shareable(region.program, site) for site in region.sites))
    is_one_pass = not any(isinstance(unit, ast.For) for unit in region.units)
    return is_one_pass and any(set(region.sites) == {p.assign, p.made.value} for p in pairs)


def _shareable(program: Program, site: ast.AST) -> FedAssign | None:
    """It is appended to a list that one run gets whole, for its effect alone."""
    uses = program.uses.of([site], scope_of(site).node)
    if not isinstance(site, ast.Call) or uses.escapes or len(uses.runs) != 1:
        return None
    (run,) = uses.runs
    listed = sole_binding(run.fetches) if run.fetches else None
    if not listed or not isinstance(parent(run.call), ast.Expr):
        return None
    fetches = assigned_value(listed)
    if not isinstance(fetches, ast.List) or statement_of(listed) not in _block_of_run(run):
        return None
    fed = fed_assigns(program, run)
    return fed.through(site) if fed else None


def _block_of_run(run: Run) -> list[ast.stmt]:
    return block_of(statement_of(run.call))


def _entries(
    program: Program, run: Run
) -> tuple[list[tuple[ast.expr | None, ast.expr]], list[ast.stmt]] | None:
    """The keys and values of its feed, and the statements that put them there."""
    if isinstance(run.feed, ast.Dict):
        return list(zip(run.feed.keys, run.feed.values, strict=True)), []
    binding = sole_binding(run.feed) if run.feed else None
    first = assigned_value(binding) if binding else None
    if not binding or not isinstance(first, ast.Dict):
        return None
    made = statement_of(binding)
    if made not in _block_of_run(run) or start(made) > start(run.call):
        return None
    entries = list(zip(first.keys, first.values, strict=True))
    spent = [made] if _binds_only(made, binding, run) else []
    if entries and not spent:
        return None
    for use in program.calls.uses(binding):
        item, store = parent(use), statement_of(use)
        if use is run.feed:
            continue
        if not (isinstance(item, ast.Subscript) and isinstance(store, ast.Assign)):
            return None
        if store.targets != [item] or scope_of(use) is not scope_of(binding):
            return None
        if not start(made) < start(store) < start(run.call):
            return None
        entries.append((item.slice, store.value))
        spent.append(store)
    return entries, spent


def _binds_only(statement: ast.stmt, feed: ast.AST, run: Run) -> bool:
    """`feeds = {}`, or `updates, feeds = [], {}`."""
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1:
        return False
    own = {feed, sole_binding(run.fetches) if run.fetches else None}
    return own.issuperset(names_in(statement.targets[0]))


def _fed_assign(
    program: Program, run: Run, key: ast.expr | None, value: ast.expr
) -> FedAssign | None:
    binding = sole_binding(key) if key else None
    made = plain_assignment(binding, scope_of(run.call).node) if binding else None
    if not binding or not made or program.symbols.name(made.value) != "placeholder":
        return None
    others = [use for use in program.calls.uses(binding) if use is not key]
    assign = call_taking(others[0]) if len(others) == 1 else None
    if not assign or not _assigns_whole(program, assign, others[0]):
        return None
    block, steps = block_of(made), [statement_of(assign), statement_of(value)]
    if not all(step in block and start(step) > start(made) for step in steps):
        return None
    if any(loops_around(node) != loops_around(made) for node in (assign, value)):
        return None
    passed = block[block.index(made) : max(map(block.index, steps))]
    if any(isinstance(node, Jump) for statement in passed for node in ast.walk(statement)):
        return None
    return FedAssign(made, assign, value)


def is_at_hand(program: Program, fed: FedAssign, run: Run) -> bool:
    """Whether the place of the assign has the very value that the run would get."""
    invariance, value = program.invariance, fed.value
    if not all(map(invariance.is_pure, (value, *ast.iter_child_nodes(fed.made.value)))):
        return False
    if invariance.variation(value, between(program, fed.assign, value)):
        return False
    # A feed holds the array itself, so the run sees what later passes write into it.
    loops = [loop for loop in loops_around(value) if loop not in loops_around(run.call)]
    extents = [between(program, value, run.call), *map(program.call_graph.extent, loops)]
    return not any(invariance.mutator(value, extent, [statement_of(value)]) for extent in extents)


def _assigns_whole(program: Program, call: ast.Call, given: ast.AST) -> bool:
    action = program.actions.of(call)
    if not action or not action.symbol or not has_trait(action.symbol, Trait.LOADABLE):
        return False
    has_options = len(call.args) + len(call.keywords) > len(action.symbol.parameters)
    return not has_options and argument(call, action.symbol.position("value"), "value") is given


def _helpers(program: Program, made: ast.Assign) -> list[ast.stmt]:
    """The assignments that only work out the placeholder's dtype or shape."""
    found: list[ast.stmt] = []
    for name in names_in(made.value):
        binding = sole_binding(name)
        helper = plain_assignment(binding, scope_of(made).node) if binding else None
        if binding and helper and helper in block_of(made):
            is_private = list(program.calls.uses(binding)) == [name]
            if is_private and program.invariance.is_pure(helper.value):
                found.append(helper)
    return found
