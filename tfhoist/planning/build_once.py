"""Find a home for a region: before a loop, in a constructor, or wherever it is first used."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import reaching, reaching_before
from tfhoist.analysis.syntax.scopes import is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    Loop,
    block_of,
    is_within,
    loops_around,
    names_in,
    start,
    statement_of,
)
from tfhoist.planning import on_object
from tfhoist.planning.first_use import check_takes_variables, first_use, graph_at_hand, is_bound_in
from tfhoist.planning.iterator_restart import Restart, restart_for
from tfhoist.planning.legality.cache_keys import Key
from tfhoist.planning.legality.harmless_early import callers_dependency, hazard
from tfhoist.planning.legality.invariant import Inputs, is_steady
from tfhoist.planning.legality.movable import Terms, terms_for
from tfhoist.planning.placeholders.feed import Feed, Observing
from tfhoist.planning.placeholders.feed_dicts import check_built_before_runs, deliver
from tfhoist.planning.plans import Home, Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import listed, quoted


@dataclass(eq=False)
class BuildOnce(Plan):
    region: Region
    home: Home
    anchor: ast.stmt
    """The statement before which the ops are built; in a constructor, after which."""
    loop: ast.stmt | None = None
    """Before it goes the variable that keeps the ops."""
    graph: Key | None = None
    """The graph that keeps the ops."""
    feeds: list[Feed] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    savers: list[ast.Call] = field(default_factory=list)
    """Those that have to keep every checkpoint."""
    restart: Restart | None = None

    def summary(self) -> str:
        where = {Home.BEFORE_LOOP: "before the loop", Home.CONSTRUCTOR: "in the constructor"}
        text = f"Build it once, {where.get(self.home, 'on first use')}"
        if self.feeds:
            text += f", and feed {listed([feed.value for feed in self.feeds])}"
        if self.restart:
            text += "; initialize the iterator again each time"
        if self.savers:
            text += ", with `max_to_keep=None` so that it still keeps every checkpoint"
        return text


def place(region: Region, observing: Observing = Observing.NOTHING) -> BuildOnce:
    """The first legal home, from the outermost inwards. A safe one wins over an unsafe one."""
    check_takes_variables(region.scope)
    terms = terms_for(region)
    terms.observing = observing
    refusals, unsafe = [], []
    for attempt in _attempts(region, terms):
        try:
            plan = attempt()
        except Refusal as refusal:
            refusals.append(refusal)
            continue
        if not plan.assumption or terms.assumptions:
            return plan
        unsafe.append(plan)
    if unsafe:
        return unsafe[0]
    raise (
        refusals[-1] if refusals else Refusal("unnamed", "no one place comes before all of its ops")
    )


def _attempts(region: Region, terms: Terms) -> Iterator[Callable[[], BuildOnce]]:
    repetition, first, function = region.program.repetition, region.units[0], region.scope.node
    loops, is_open = repetition.loops_on_one_graph(first, region.subject)
    if is_open and repetition.cause_of_calls(region.scope, region.subject):
        is_lambda = isinstance(function, ast.Lambda)
        yield partial(_before_lambda if is_lambda else _across_calls, region, terms)
    has_repeated = False
    for loop in reversed(loops):
        if isinstance(function, ast.Lambda) or not is_within(region.units[-1], loop):
            continue
        repeats = repetition.repeats(first, loop, region.subject)
        has_repeated |= repeats
        # A short loop around the one that repeats is worth leaving only if that costs nothing.
        if repeats or not has_repeated:
            yield partial(_before_loop, region, terms, loop, may_feed=repeats)
        if repeats:
            yield partial(_in_loop, region, terms, loop)


def _loop_extent(region: Region, loop: Loop) -> Extent:
    program = region.program
    if not any(is_within(node, loop) for node in region.scope.body.yields):
        return program.call_graph.extent(loop)
    # The consumer of a generator runs between its passes.
    outside = program.lifetimes.of(region.scope).functions
    return Extent(
        program.call_graph, [loop], [scope for scope in outside if scope is not region.scope]
    )


def _before_loop(region: Region, terms: Terms, loop: Loop, may_feed: bool) -> BuildOnce:
    program, statement = region.program, statement_of(loop)
    extent = _loop_extent(region, loop)
    region = region.with_helpers(partial(is_steady, region, extent))
    inputs = Inputs(region, terms, extent, loop)
    operands = inputs.read_at_building
    if (
        inputs.is_keyed
        or terms.stays_in_place
        or (inputs.feeds and not may_feed)
        or is_elif(statement)
        or any(next(contexts(program, unit, statement), None) for unit in region.units)
        or any(program.invariance.variation(node, extent, region.bindings) for node in operands)
        or any(is_bound_in(node, statement) for node in operands)
        or any(is_within(binding, loop) for binding in _captured_bindings(region))
        or hazard(region, operands, statement)
    ):
        raise Refusal("unnamed", "it cannot be built before its loop")
    return _plan(region, terms, inputs, Home.BEFORE_LOOP, statement)


def _captured_bindings(region: Region) -> Iterator[ast.AST]:
    """The bindings that its functions see and that do not move with it."""
    for function in region.functions:
        for read in region.program.builders.of(function).reads:
            for name in names_in(read):
                bindings = reaching(name).bindings.difference(region.bindings)
                yield from (binding for binding in bindings if scope_of(binding) is region.scope)


def _in_loop(region: Region, terms: Terms, loop: Loop) -> BuildOnce:
    statement = statement_of(loop)
    inputs = Inputs(region, terms, _loop_extent(region, loop), loop)
    anchor = first_use(region, inputs)
    if anchor is statement or not is_within(anchor, statement) or is_elif(statement):
        raise Refusal(
            "unnamed", "it is built inside one expression, where no statement can keep it"
        )
    plan = _plan(region, terms, inputs, Home.VARIABLE, anchor)
    plan.loop = statement
    return plan


def _across_calls(region: Region, terms: Terms) -> BuildOnce:
    program, function = region.program, region.scope
    if manager := callers_dependency(program, function):
        raise Refusal("unnamed", f"a caller's {quoted(manager)} bears on each new op")
    extent = program.lifetimes.of(function)
    inputs = Inputs(region, terms, extent, function.node)
    if terms.shares_variables:
        inputs.keys.append(Key("{tf}.get_variable_scope().name"))
    own = list(filter(on_object.is_read_from_self, inputs.steady))
    if not on_object.can_keep(region, own):
        for node in own:
            inputs.steady.remove(node)
            inputs.keys += on_object.keys_for(region, node)
        plan = _plan(region, terms, inputs, Home.GRAPH, first_use(region, inputs))
        plan.graph = graph_at_hand(region, plan.anchor)
        return plan
    if not inputs.is_keyed and not terms.stays_in_place:
        whole = region.with_helpers(partial(is_steady, region, extent))
        early = Inputs(whole, terms, extent, function.node)
        if last := on_object.end_of_constructor(whole, early.read_at_building):
            return _plan(whole, terms, early, Home.CONSTRUCTOR, last)
    return _plan(region, terms, inputs, Home.INSTANCE, first_use(region, inputs))


def _before_lambda(region: Region, terms: Terms) -> BuildOnce:
    """A lambda has no room for a statement, so the ops go before the one that makes it."""
    program, function = region.program, region.scope.node
    anchor = statement_of(function)
    outer = scope_of(anchor)
    later = [s for s in block_of(anchor) if start(s) >= start(anchor)]
    others = program.lifetimes.of(region.scope).functions
    running = [s for s in others if s.is_function and s is not outer and s.name != "__init__"]
    extent = Extent(program.call_graph, [*later, *loops_around(anchor)], running)
    inputs = Inputs(region, terms, extent, function)
    names = {name.id for node in inputs.read_at_building for name in names_in(node)}
    if not (
        inputs.is_keyed
        or terms.stays_in_place
        or outer is not scope_of(function)
        or outer.is_class
        or is_elif(anchor)
        or any(reaching_before(anchor, n).is_open for n in names & outer.body.bindings.keys())
        or on_object.place_matters(region)
        or hazard(region, inputs.read_at_building, None)
    ):
        plan = _plan(region, terms, inputs, Home.BEFORE_LOOP, anchor)
        if not plan.restart and not any(feed.is_named for feed in plan.feeds):
            return plan
    raise Refusal("unnamed", "it is built in a lambda, which has no room for a statement")


def _plan(region: Region, terms: Terms, inputs: Inputs, home: Home, anchor: ast.stmt) -> BuildOnce:
    restart = restart_for(region, terms.iterator) if terms.iterator else None
    deliver(region, inputs.feeds, terms.iterator, restart)
    if home not in (Home.BEFORE_LOOP, Home.CONSTRUCTOR):
        check_built_before_runs(region, inputs.feeds, anchor)
    return BuildOnce(
        region,
        home,
        anchor,
        feeds=inputs.feeds,
        keys=inputs.keys,
        savers=terms.savers,
        restart=restart,
        assumption="; ".join(dict.fromkeys(inputs.assumptions)) or None,
    )
