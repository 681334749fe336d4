"""Find a home for a region: before a loop, in a constructor, or wherever it is first used."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from tfhoist.analysis.changes import Lifetime, Variation
from tfhoist.analysis.classes import is_self
from tfhoist.analysis.reaching import reaching, reaching_before
from tfhoist.analysis.regions import Region
from tfhoist.analysis.scopes import comprehension_binding, scope_of
from tfhoist.analysis.summaries import Extent
from tfhoist.analysis.tree import (
    Loop,
    ancestors,
    block_of,
    dotted,
    is_within,
    last_name,
    loops_around,
    names_in,
    parent,
    start,
    statement_of,
)
from tfhoist.catalog.model import Kind
from tfhoist.rules import instances
from tfhoist.rules.delivery import between, deliver, is_elif, restart_for
from tfhoist.rules.earliness import callers_dependency, contexts, hazard
from tfhoist.rules.feeding import feed_for
from tfhoist.rules.keys import collection_keys, is_shown_whole, object_key, value_keys
from tfhoist.rules.model import Refusal, quoted
from tfhoist.rules.movability import Terms, terms_for
from tfhoist.rules.options import Options
from tfhoist.rules.plans import BuildOnce, Feed, Home, Key, Shape
from tfhoist.rules.wording import how_it_changes


@dataclass
class _Inputs:
    """A region's operands, sorted by what has to be done about each."""

    steady: list[ast.expr] = field(default_factory=list)
    feeds: list[Feed] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)

    @property
    def is_keyed(self) -> bool:
        return bool(self.keys) or any(feed.is_keyed for feed in self.feeds)

    @property
    def read_at_building(self) -> list[ast.expr]:
        sources = [feed.source for feed in self.feeds if feed.source]
        return [*self.steady, *sources, *(key.node for key in self.keys if key.node)]


def place(region: Region) -> BuildOnce:
    """The first legal home, from the outermost inwards. A safe one wins over an unsafe one."""
    terms = terms_for(region)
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
    raise refusals[-1] if refusals else Refusal("no one place comes before all of its ops")


def _attempts(region: Region, terms: Terms) -> Iterator[Callable[[], BuildOnce]]:
    repetition, first = region.program.repetition, region.units[0]
    loops, is_open = repetition.loops_on_one_graph(first, region.subject)
    loops = [loop for loop in loops if all(is_within(unit, loop) for unit in region.units)]
    if is_open and repetition.cause_of_calls(region.scope, region.subject):
        yield partial(_across_calls, region, terms)
    has_repeated = False
    for loop in reversed(loops):
        repeats = repetition.repeats(first, loop, region.subject)
        has_repeated |= repeats
        if repeats or not has_repeated:
            yield partial(_across_passes, region, terms, loop, only_plainly=not repeats)


def _across_passes(region: Region, terms: Terms, loop: Loop, only_plainly: bool) -> BuildOnce:
    program = region.program
    statement = statement_of(loop)
    extent = program.summaries.extent(loop)
    if any(is_within(node, loop) for node in region.scope.body.yields):
        # The consumer of a generator runs between its passes.
        outside = [
            s for s in program.changes.lifetime(region.scope).functions if s is not region.scope
        ]
        extent = Extent(program, [loop], [s for s in outside if s.outer or s.body.operations])
    steady = partial(_is_steady, region, extent)
    whole = region.with_helpers(steady)
    inputs = _sort_inputs(whole, terms, extent, loop)
    own = whole.bindings
    is_free = not any(next(contexts(program, unit, statement), None) for unit in whole.units)
    is_ready = not any(
        program.changes.variation(node, extent, own) or _is_bound_in(node, statement)
        for node in inputs.read_at_building
    ) and not any(_captures_from(whole, loop))
    can_leave = (
        is_free and is_ready and not (inputs.is_keyed or terms.stays_in_place or is_elif(statement))
    )
    if can_leave and not hazard(whole, inputs.read_at_building, statement):
        if not (only_plainly and inputs.feeds):
            return _plan(whole, terms, inputs, Home.BEFORE_LOOP, statement)
    if only_plainly:
        raise Refusal("its inputs change")
    inputs = _sort_inputs(region, terms, extent, loop)
    anchor = _first_use(region, inputs)
    if anchor is statement or not is_within(anchor, statement):
        raise Refusal("it is built inside one expression, where no statement can keep it")
    plan = _plan(region, terms, inputs, Home.VARIABLE, anchor)
    plan.loop = statement
    return plan


def _is_steady(region: Region, extent: Extent, node: ast.expr) -> bool:
    return region.program.changes.variation(node, extent, region.bindings, follows=True) is None


def _is_bound_in(node: ast.expr, statement: ast.stmt) -> bool:
    targets = (comprehension_binding(name) for name in names_in(node))
    return any(t and is_within(t, statement) and not is_within(t, node) for t in targets)


def _captures_from(region: Region, loop: Loop) -> Iterator[bool]:
    """For each variable that one of its functions reads, whether the loop sets it."""
    for function in region.functions:
        for read in region.program.builders.of(function).reads:
            for name in names_in(read):
                bindings = reaching(name).bindings.difference(region.bindings)
                yield any(is_within(b, loop) and scope_of(b) is region.scope for b in bindings)


def _across_calls(region: Region, terms: Terms) -> BuildOnce:
    program, function = region.program, region.scope
    if manager := callers_dependency(program, function):
        raise Refusal(f"a caller's {quoted(manager)} bears on each new op")
    extent = program.changes.lifetime(function)
    inputs = _sort_inputs(region, terms, extent, function.node)
    if isinstance(function.node, ast.Lambda):
        return _before_lambda(region, terms, function.node)
    if terms.shares_variables:
        inputs.keys.append(Key("{tf}.get_variable_scope().name"))
    own = [node for node in inputs.steady if instances.is_read_from_self(node)]
    if instances.can_keep(region, own):
        whole = region.with_helpers(partial(_is_steady, region, extent))
        early = _sort_inputs(whole, terms, extent, function.node)
        if not early.is_keyed and not terms.stays_in_place:
            if last := instances.end_of_constructor(whole, early.read_at_building):
                return _plan(whole, terms, early, Home.CONSTRUCTOR, last)
        return _plan(region, terms, inputs, Home.INSTANCE, _first_use(region, inputs))
    for node in own:
        inputs.steady.remove(node)
        inputs.keys += _own_keys(region, node)
    plan = _plan(region, terms, inputs, Home.GRAPH, _first_use(region, inputs))
    plan.graph_holder = _graph_holder(region, plan.anchor)
    return plan


def _before_lambda(region: Region, terms: Terms, function: ast.Lambda) -> BuildOnce:
    """A lambda has no room for a statement, so the ops go before the one that makes it."""
    program, anchor = region.program, statement_of(function)
    lifetime = program.changes.lifetime(region.scope)
    later = [s for s in block_of(anchor) if start(s) >= start(anchor)]
    extent = Extent(
        program,
        [*later, *loops_around(anchor)],
        [
            s
            for s in lifetime.functions
            if s is not scope_of(anchor) and s.name != "__init__" and s.is_function
        ],
    )
    inputs = _sort_inputs(region, terms, extent, function)
    is_unbound = any(
        scope_of(anchor).owner_of(name.id) is scope_of(anchor)
        and name.id in scope_of(anchor).body.bindings
        and reaching_before(anchor, name.id).is_open
        for node in inputs.read_at_building
        for name in names_in(node)
    )
    is_early = (
        terms.stays_in_place
        or instances.place_matters(region)
        or hazard(region, inputs.read_at_building, None)
    )
    if (
        inputs.is_keyed
        or is_unbound
        or is_early
        or scope_of(anchor) is not scope_of(function)
        or scope_of(anchor).is_class
        or is_elif(anchor)
    ):
        raise Refusal("it is built in a lambda, which has no room for a statement")
    plan = _plan(region, terms, inputs, Home.BEFORE_LOOP, anchor)
    if plan.restart or any(feed.is_named for feed in plan.feeds):
        raise Refusal("it is built in a lambda, which has no room for a statement")
    return plan


def _own_keys(region: Region, node: ast.expr) -> list[Key]:
    """The keys for something that stays the same for one object."""
    if key := object_key(region, node, region.scope.node):
        return [key]
    if is_shown_whole(region.program, node):
        return value_keys(region.program, node)
    owner = next((name for name in names_in(node) if is_self(name)), None)
    if owner is None or not (key := object_key(region, owner, region.scope.node)):
        raise Refusal(f"{quoted(node)} may differ from one object to the next")
    return [key]


def _graph_holder(region: Region, anchor: ast.stmt) -> ast.expr | None:
    """A session that runs the ops, or a tensor that they are built on."""
    values = region.program.values
    sessions = [run.session for run in region.uses.runs if run.session]
    known = [
        s
        for s in sessions
        if values.is_only(s, {Kind.SESSION}) or not values.is_only(s, {Kind.INSTANCE})
    ]
    tensors = [
        node for node in region.operands if values.is_only(node, {Kind.TENSOR, Kind.VARIABLE})
    ]
    for node in (*known, *tensors):
        is_at_hand = (
            dotted(node) and not _is_bound_in(node, anchor) and _same_at(region, node, anchor)
        )
        if is_at_hand and Kind.NONE not in values.kinds(node):
            return node
    if region.program.project.uses_word(region.scope.module, "Graph") and any(
        next(contexts(region.program, node, anchor), None) for node in region.sites
    ):
        raise Refusal("nothing at hand names the graph that could keep the ops")
    return None


def _sort_inputs(region: Region, terms: Terms, extent: Extent, around: ast.AST) -> _Inputs:
    program = region.program
    inputs = _Inputs(assumptions=list(terms.assumptions))
    managers = [m for unit in region.units for m in contexts(program, unit, around)]
    settings = [o for m in dict.fromkeys(managers) for o in _context_operands(region, m)]
    for operand in [*region.operands, *settings]:
        variation = program.changes.variation(operand, extent, region.bindings, follows=True)
        if variation is None:
            inputs.steady.append(operand)
        else:
            _sort_changing(region, operand, variation, around, inputs)
    for function in region.functions:
        if variation := program.changes.hidden_variation(function, extent, region.bindings):
            raise Refusal(f"`{function.name}` reads {how_it_changes(variation)}")
    for output in region.outputs:
        culprit = program.changes.mutator(output, extent, region.units)
        if culprit and program.values.kinds(output) & {Kind.LIST, Kind.DICT}:
            raise Refusal(f"{quoted(culprit)} changes the list of ops, which would be shared")
    for reader in terms.collection_readers:
        if isinstance(extent, Lifetime) or program.builders.collection_changer(reader, extent):
            inputs.keys += collection_keys(program, reader)
    for feed in inputs.feeds:
        if feed.source and (
            region.is_internal(feed.source) or not _is_steady(region, extent, feed.source)
        ):
            feed.source, feed.shape = None, Shape.OF_VALUE
    if wrapped := [
        b.node
        for b in region.builds
        if b.action.symbol and b.action.symbol.name == "keras.backend.variable"
    ]:
        if not {feed.replaced for feed in inputs.feeds}.issuperset(wrapped):
            raise Refusal(f"{quoted(wrapped[0])} makes a new Variable each time")
    return inputs


def _context_operands(region: Region, manager: ast.expr) -> list[ast.expr]:
    kinds = region.program.values.kinds(manager)
    # The graph is told apart by where the ops are kept, or by the tensors that they are built on.
    if (
        kinds & {Kind.GRAPH, Kind.SESSION}
        or last_name(getattr(manager, "func", manager)) == "as_default"
    ):
        return (
            [
                o
                for o in region.operands_in(manager)
                if region.program.values.is_only(o, {Kind.GRAPH})
            ]
            if region.level
            else []
        )
    return list(region.operands_in(manager)) if region.program.actions.of(manager) else []


def _sort_changing(
    region: Region, operand: ast.expr, variation: Variation, around: ast.AST, inputs: _Inputs
) -> None:
    program = region.program
    is_pure = program.changes.is_pure(operand)
    if isinstance(operand, ast.Lambda) or scope_of(variation.subject) is not scope_of(operand):
        if program.values.kinds(operand) & {Kind.FUNCTION, Kind.METHOD}:
            raise Refusal(f"{quoted(operand)} reads {how_it_changes(variation)}")
    if key := object_key(region, operand, around):
        if not is_pure:
            raise Refusal(f"{quoted(operand)} may give another object each time")
        inputs.keys.append(key)
        return
    if program.values.holds_graph_objects(operand):
        raise Refusal(f"{quoted(operand)} is a tensor at some times and plain data at others")
    can_be_key = is_pure and not variation.is_mutation and is_shown_whole(program, operand)
    # An option stays a constant; anything else is fed where it can be.
    if can_be_key and Options(program, around, counts=False).has_few_values(operand):
        inputs.keys += value_keys(program, operand)
        return
    try:
        feed = feed_for(region, operand)
    except Refusal:
        if not can_be_key or not Options(program, around).has_few_values(operand):
            raise
        inputs.keys += value_keys(program, operand)
        return
    if not program.values.is_data(operand) and not program.actions.is_used_as_data(operand):
        inputs.assumptions.append(
            f"the source does not show what {quoted(operand)} is, so this assumes that it is "
            "plain data, not a tensor"
        )
    inputs.feeds.append(feed)


def _first_use(region: Region, inputs: _Inputs) -> ast.stmt:
    """The latest statement before which the ops can be built where they stand."""
    program = region.program
    holder = next(
        node
        for node, _ in ancestors(statement_of(region.units[0]))
        if isinstance(node, ast.stmt)
        and not is_elif(node)
        and all(any(is_within(unit, s) for s in block_of(node)) for unit in region.units)
    )
    block = block_of(holder)
    needs = [unit for unit in region.units if isinstance(unit, ast.expr)] + [region.units[-1]]
    for binding in region.bindings:
        loads = region.outside_loads(binding)
        is_merged = any(not _is_private(region, load) for load in loads)
        needs += [binding] if is_merged else loads
    anchor = next(s for s in block[block.index(holder) :] if any(is_within(n, s) for n in needs))
    for unit in region.units:
        if manager := next(contexts(program, unit, _holding(block, unit)), None):
            raise Refusal(f"only some of its ops are built under {quoted(manager)}")
    keyed = [feed for feed in inputs.feeds if feed.is_keyed]
    early = [f.value for f in keyed if not f.is_named or start(f.value) > start(anchor)]
    for node in [*inputs.read_at_building, *early]:
        if region.unit_of(node) and (
            _is_bound_in(node, anchor) or not _same_at(region, node, anchor)
        ):
            if (
                node not in [feed.value for feed in keyed]
                or start(statement_of(node)) > start(anchor)
                or _is_bound_in(node, anchor)
            ):
                raise Refusal(f"{quoted(node)} changes between the ops that are built on it")
            next(feed for feed in keyed if feed.value is node).is_named = True
    nested = [
        unit
        for unit in region.units
        if statement_of(unit) not in block or start(statement_of(unit)) > start(anchor)
    ]
    if nested and (
        culprit := hazard(Region(program, nested), inputs.read_at_building, parent(holder))
    ):
        raise Refusal(f"{quoted(culprit)} stands between some of its ops")
    return anchor


def _is_private(region: Region, load: ast.AST) -> bool:
    is_near = isinstance(load, ast.Name) and scope_of(load) is region.scope
    return is_near and reaching(load).bindings.issubset(region.bindings)  # type: ignore[arg-type]


def _holding(block: list[ast.stmt], node: ast.AST) -> ast.stmt:
    return next(statement for statement in block if is_within(node, statement))


def _same_at(region: Region, node: ast.expr, anchor: ast.stmt) -> bool:
    """Whether the expression has the same value just before the anchor as where it stands."""
    program = region.program
    extent = between(program, anchor, node)
    is_later = start(statement_of(node)) > start(anchor)
    if is_later and anchor not in region.units and not is_within(node, anchor):
        extent = Extent(program, [anchor, *extent.roots])
    elif is_later and is_within(node, anchor):
        is_loop = isinstance(anchor, ast.For | ast.While)
        headers = [i.optional_vars for i in getattr(anchor, "items", ()) if i.optional_vars]
        extent = Extent(program, [*([anchor] if is_loop else headers), *extent.roots])
    if not extent.roots:
        return True
    return program.changes.variation(node, extent, region.bindings) is None


def _plan(region: Region, terms: Terms, inputs: _Inputs, home: Home, anchor: ast.stmt) -> BuildOnce:
    restart = restart_for(region, terms.iterator) if terms.iterator else None
    deliver(region, inputs.feeds, terms.iterator, restart)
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
