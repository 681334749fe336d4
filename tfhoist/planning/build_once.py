"""Find a home for a region, from the outermost loop or call that repeats it inwards.

def train(self, batches):           # across calls: on the object, or else in a builder
    for epoch in range(epochs):     # before this loop, or else on first use inside it
        for batch in batches:       # the same for this one
            sess.run(tf.norm(self.w))
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.reaching import all_bindings, reaching, reaching_before
from tfhoist.analysis.syntax.scopes import comprehension_binding, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    Loop,
    block_of,
    is_load,
    is_within,
    loops_around,
    names_in,
    start,
    statement_of,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.planning import iterators, on_object, remembered
from tfhoist.planning.first_use import check_takes_variables, first_use, is_bound_in, no_room
from tfhoist.planning.handover import Handover, callers_code, handover
from tfhoist.planning.iterator_restart import Restart, restart_for
from tfhoist.planning.legality.cache_keys import Key
from tfhoist.planning.legality.harmless_early import (
    callers_dependency,
    hazard,
    may_create_variables,
)
from tfhoist.planning.legality.invariant import Inputs, is_steady
from tfhoist.planning.legality.movable import Terms, terms_for
from tfhoist.planning.list_guard import is_for_one_list
from tfhoist.planning.own_graph import (
    can_keep_in_module,
    graph_block,
    graph_to_enter,
    may_be_on_other_graph,
    reads_property,
    stays_on_one_graph,
)
from tfhoist.planning.placeholders.feed import Feed, Observing, Shape
from tfhoist.planning.placeholders.feed_dicts import check_built_before_runs, deliver
from tfhoist.planning.plans import Home, Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.remembered import Remembered
from tfhoist.planning.returned_assigns import InputsOfAssigns
from tfhoist.planning.wording import listed, place_of, quoted

_THREADS = ("threading", "thread", "_thread", "concurrent", "multiprocessing", "flask", "django")


@dataclass(eq=False)
class BuildOnce(Plan):
    region: Region
    home: Home
    anchor: ast.stmt
    """The statement before which the ops are built; in a constructor, after which."""
    loop: ast.stmt | None = None
    """Before it goes the variable or the builder that keeps the ops."""
    declared: on_object.Declaration | None = None
    """Where the attribute that keeps the ops is set to None."""
    handover: Handover | None = None
    builder: Remembered | None = None
    is_in_place: bool = False
    """The builder is called where the expression stood."""
    graph: Key | None = None
    """The graph to enter, where it may not be the default one."""
    feeds: list[Feed] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    savers: list[ast.Call] = field(default_factory=list)
    """Those that have to keep every checkpoint."""
    restart: Restart | None = None

    def summary(self) -> str:
        where = {
            Home.BEFORE_LOOP: "before the loop",
            Home.CALLER: "before the caller's loop",
            Home.CONSTRUCTOR: "in the constructor",
            Home.BUILDER: "in a function that remembers its ops",
        }
        text = f"Build it once, {where.get(self.home, 'on first use')}"
        if self.handover and self.handover.calls:
            text += ", and pass it in"
        if self.feeds:
            text += f", and feed {listed([feed.value for feed in self.feeds])}"
        if self.restart:
            text += "; initialize the iterator again each time"
        if self.savers:
            text += ", with `max_to_keep=None` so that it still keeps every checkpoint"
        if occasions := list(self._still_built_for()):
            text += f". It is still built again for {' and '.join(occasions)}"
        return text

    def _still_built_for(self) -> Iterator[str]:
        """What goes on leaking."""
        region = self.region
        for feed in self.feeds:
            if feed.has_own_shape and feed.shape is Shape.OF_VALUE:
                yield f"each new shape of {quoted(feed.value)}"
        loop = self.anchor if self.home is Home.BEFORE_LOOP else self.loop
        if loop and (cause := region.program.repetition.cause(loop, region.subject)):
            if cause.calls or not cause.loop:
                yield f"each call of `{scope_of(loop).name}`"
            else:
                yield f"each pass of the loop at {place_of(cause.loop, loop)}"


def place(region: Region, observing: Observing = Observing.NOTHING) -> BuildOnce:
    """The first legal home, from the outermost inwards. A safe one wins over an unsafe one."""
    check_takes_variables(region.scope)
    terms = _terms(region)
    terms.observing = observing
    refusals, unsafe = [], []
    for attempt in _attempts(region, terms):
        try:
            plan = attempt()
        except Refusal as refusal:
            refusals.append(refusal)
            continue
        if plan is None:
            continue
        if not plan.assumption or terms.assumptions:
            return plan
        unsafe.append(plan)
    if unsafe:
        return unsafe[0]
    raise refusals[-1] if refusals else no_room(region)


def _terms(region: Region) -> Terms:
    """Of iterators that exclude each other, the first speaks for all."""
    others = iterators.alternatives(region)[1:]
    view = Region(region.program, region.units)
    view.builds = [build for build in region.builds if build.node not in others]
    return terms_for(view if others else region)


def _attempts(region: Region, terms: Terms) -> Iterator[Callable[[], BuildOnce | None]]:
    repetition, first, function = region.program.repetition, region.units[0], region.scope.node
    loops, is_open = repetition.loops_on_one_graph(first, region.subject)
    if is_open and repetition.cause_of_calls(region.scope, region.subject):
        if isinstance(function, ast.Lambda):
            yield partial(_before_lambda, region, terms)
        yield partial(_in_caller, region, terms)
        yield partial(_across_calls, region, terms)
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
            yield partial(_next_in_loop, region, terms, loop)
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


def _before_loop(region: Region, terms: Terms, loop: Loop, may_feed: bool) -> BuildOnce | None:
    program, statement = region.program, statement_of(loop)
    extent = _loop_extent(region, loop)
    region = region.with_helpers(partial(is_steady, region, extent))
    inputs = _inputs(region, terms, extent, loop)
    imports = [binding for name in _namespaces(region) for binding in reaching(name).bindings]
    operands = inputs.read_at_building
    if (
        inputs.is_keyed
        or _must_wait(region, terms, extent)
        or (inputs.feeds and not may_feed)
        or is_elif(statement)
        or any(next(contexts(program, unit, statement), None) for unit in region.units)
        or any(program.invariance.variation(node, extent, region.bindings) for node in operands)
        or any(is_bound_in(node, statement) for node in operands)
        or any(is_within(binding, loop) for binding in (*_captured_bindings(region), *imports))
        or hazard(region, operands, statement)
    ):
        return None
    return _plan(region, terms, inputs, Home.BEFORE_LOOP, statement)


def _must_wait(region: Region, terms: Terms, extent: Extent) -> bool:
    return terms.stays_in_place or (terms.shares_variables and may_create_variables(region, extent))


def _captured_bindings(region: Region) -> Iterator[ast.AST]:
    """The bindings that its functions see and that do not move with it."""
    for function in region.functions:
        for read in region.program.builders.of(function).reads:
            for name in names_in(read):
                bindings = reaching(name).bindings.difference(region.bindings)
                yield from (binding for binding in bindings if scope_of(binding) is region.scope)


def _next_in_loop(region: Region, terms: Terms, loop: Loop) -> BuildOnce | None:
    """`feed.get_next()`, where the loop may change `feed` in place but never rebinds it."""
    iterator, extent = iterators.advanced_iterator(region), _loop_extent(region, loop)
    if not isinstance(iterator, ast.Name) or is_steady(region, extent, iterator):
        return None
    bindings = all_bindings(region.scope.owner_of(iterator.id), iterator.id)
    if comprehension_binding(iterator) or any(map(extent.holds, bindings)):
        return None
    statement, anchor = statement_of(loop), statement_of(region.units[-1])
    if is_elif(statement) or is_elif(anchor) or anchor is statement or len(region.units) > 1:
        return None
    if any(is_within(test, anchor) for test in tests_before(region.units[0], anchor)):
        return None
    assumption = "; ".join(terms.assumptions) or None
    return BuildOnce(region, Home.VARIABLE, anchor, loop=statement, assumption=assumption)


def _in_loop(region: Region, terms: Terms, loop: Loop) -> BuildOnce:
    statement, extent = statement_of(loop), _loop_extent(region, loop)
    if is_elif(statement):
        raise no_room(region)
    inputs = _inputs(region, terms, extent, loop)
    if inputs.is_keyed and not is_for_one_list(region, inputs, extent):
        region = _inside_graph_block(region)
        inputs = _inputs(region, terms, extent, loop)
        plan = _in_builder(region, terms, inputs, remembered.for_loop(region, inputs))
    else:
        plan = _plan(region, terms, inputs, Home.VARIABLE, first_use(region, inputs))
    is_inside = plan.anchor is not statement and is_within(plan.anchor, statement)
    if not is_inside and not plan.is_in_place:
        raise no_room(region)
    plan.loop = statement
    return plan


def _in_caller(region: Region, terms: Terms) -> BuildOnce | None:
    if terms.iterator:
        return None
    for code in callers_code(region):
        whole = region.with_helpers(partial(is_steady, region, code))
        with suppress(Refusal):
            inputs = _inputs(whole, terms, code, code.anchor)
            is_astray = inputs.feeds and may_be_on_other_graph(whole, code.anchor)
            if is_astray or _must_wait(whole, terms, code):
                continue
            if passed := handover(whole, inputs, code):
                plan = _plan(whole, terms, inputs, Home.CALLER, code.anchor)
                plan.handover = passed
                return plan
    return None


def _across_calls(region: Region, terms: Terms) -> BuildOnce:
    program, function = region.program, region.scope
    if manager := callers_dependency(program, function):
        raise Refusal(
            "callers-control-dependency",
            f"`{function.name}` is called under {quoted(manager)} "
            f"({place_of(manager, function.node)}), which each new op depends on",
        )
    if terms.iterator and program.usage.imports(function.module, *_THREADS):
        raise Refusal(
            "iterator-under-threads",
            f"the program uses threads. Two calls of `{function.name}` at once would take rows "
            f"from each other if they shared the iterator from {quoted(terms.iterator.func)}",
        )
    with suppress(Refusal):
        if plan := _on_object(region, terms):
            return plan
    with suppress(Refusal):
        if can_keep_in_module(region) and (plan := _for_whole_span(region, terms, Home.MODULE)):
            return plan
    region = _inside_graph_block(region)
    inputs = _inputs_across_calls(region, terms)
    own = list(filter(on_object.is_read_from_self, inputs.steady))
    keys = [key for node in own for key in on_object.keys_for(region, node)]
    # The object stands for all of its own attributes.
    owners = [key for key in keys if key.node and is_self(key.node)]
    aliases = [key for key in keys if key.node and not any(map(is_self, names_in(key.node)))]
    inputs.keys[:0] = [owners[0], *aliases] if owners else keys
    inputs.steady = [node for node in inputs.steady if owners or node not in own]
    return _in_builder(region, terms, inputs, remembered.across_calls(region, inputs))


def _on_object(region: Region, terms: Terms) -> BuildOnce | None:
    inputs = _inputs_across_calls(region, terms)
    own = list(filter(on_object.is_read_from_self, inputs.steady))
    if not inputs.is_keyed and on_object.can_keep(region, own):
        return _in_constructor(region, terms) or _on_first_call(region, terms, inputs)
    if not on_object.can_keep_any(region):
        return None
    with suppress(Refusal):
        if plan := _for_whole_span(region, terms, Home.INSTANCE):
            return plan
    is_guarded = is_for_one_list(region, inputs, region.program.lifetimes.of(region.scope))
    return _on_first_call(region, terms, inputs) if is_guarded else None


def _on_first_call(
    region: Region, terms: Terms, inputs: Inputs, home: Home = Home.INSTANCE
) -> BuildOnce:
    plan = _plan(region, terms, inputs, home, first_use(region, inputs))
    plan.declared = on_object.place_for_none(region) if home is Home.INSTANCE else None
    return plan


def _for_whole_span(region: Region, terms: Terms, home: Home) -> BuildOnce | None:
    """Where all the calls are seen, the graph and its collections may be shown to stay the same."""
    span = region.program.spans.of(region.scope)
    if not span or not stays_on_one_graph(region.program, span.ways, span.reaches):
        return None
    whole = region.with_helpers(partial(is_steady, region, span))
    inputs = _inputs(whole, terms, span, region.scope.node)
    is_per_object = any(map(on_object.is_read_from_self, inputs.read_at_building))
    if inputs.is_keyed or (is_per_object and home is Home.MODULE):
        return None
    return _on_first_call(whole, terms, inputs, home)


def _in_constructor(region: Region, terms: Terms) -> BuildOnce | None:
    if terms.stays_in_place or terms.shares_variables or iterators.alternatives(region):
        return None
    extent = region.program.lifetimes.of(region.scope)
    whole = region.with_helpers(partial(is_steady, region, extent))
    inputs = _inputs(whole, terms, extent, region.scope.node)
    last = on_object.end_of_constructor(whole, inputs.read_at_building)
    if not last or any(scope_of(name).owner_of(name.id).outer for name in _namespaces(whole)):
        return None
    return _plan(whole, terms, inputs, Home.CONSTRUCTOR, last)


def _in_builder(region: Region, terms: Terms, inputs: Inputs, builder: Remembered) -> BuildOnce:
    """A builder that needs no statement is called just where the expression stood."""
    unit, *others = region.units
    is_in_place = isinstance(unit, ast.expr) and not (others or inputs.feeds or terms.iterator)
    is_in_place &= all(region.unit_of(key.node) for key in inputs.keys if key.node)
    if is_in_place and len(inputs.impure_keys) < 2:
        plan = _plan(region, terms, inputs, Home.BUILDER, statement_of(unit))
        if plan.graph is None or isinstance(region.scope.node, ast.Lambda):
            plan.builder, plan.graph, plan.is_in_place = builder, None, True
            return plan
    if isinstance(region.scope.node, ast.Lambda):
        raise no_room(region)
    inputs.check_keys_can_move()
    plan = _plan(region, terms, inputs, Home.BUILDER, first_use(region, inputs))
    plan.builder = builder
    return plan


def _inside_graph_block(region: Region) -> Region:
    """A builder remembers ops on the default graph, so the `with` that sets it stays around."""
    block = graph_block(region)
    return Region(region.program, block.body) if block else region


def _inputs_across_calls(region: Region, terms: Terms) -> Inputs:
    function = region.scope
    inputs = _inputs(region, terms, region.program.lifetimes.of(function), function.node)
    if terms.shares_variables:
        inputs.keys.append(Key("{tf}.get_variable_scope().name"))
    return inputs


def _inputs(region: Region, terms: Terms, extent: Extent, around: ast.AST) -> Inputs:
    inputs = InputsOfAssigns(region, terms, extent, around)
    for name in _namespaces(region):
        is_imported = all(isinstance(binding, ast.alias) for binding in reaching(name).bindings)
        if not is_imported and not is_steady(region, extent, name):
            inputs.keys.append(Key("{}", name))
    return inputs


def _namespaces(region: Region) -> list[ast.Name]:
    """The variables that it reads, and that are no operands: `tf`, a dtype, an activation."""
    in_operands = {name for operand in region.operands for name in names_in(operand)}
    return [
        name
        for unit in region.units
        for name in names_in(unit)
        if is_load(name) and name not in in_operands and scope_of(name) is region.scope
        if not region.is_internal(name) and not comprehension_binding(name)
    ]


def _before_lambda(region: Region, terms: Terms) -> BuildOnce | None:
    """A lambda has no room for a statement, so the ops go before the one that makes it."""
    program, function = region.program, region.scope.node
    anchor = statement_of(function)
    outer = scope_of(anchor)
    later = [s for s in block_of(anchor) if start(s) >= start(anchor)]
    others = program.lifetimes.of(region.scope).functions
    running = [s for s in others if s.is_function and s is not outer and s.name != "__init__"]
    extent = Extent(program.call_graph, [*later, *loops_around(anchor)], running)
    inputs = _inputs(region, terms, extent, function)
    names = {name.id for node in inputs.read_at_building for name in names_in(node)}
    if not (
        inputs.is_keyed
        or terms.stays_in_place
        or terms.shares_variables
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
    return None


def _plan(region: Region, terms: Terms, inputs: Inputs, home: Home, anchor: ast.stmt) -> BuildOnce:
    restart = restart_for(region, terms.iterator) if terms.iterator else None
    for feed in inputs.feeds:
        # Its dtype, its shape and each run would all call the property again.
        is_read_often = feed.is_keyed or len(region.uses.runs) > 1
        feed.is_named |= is_read_often and reads_property(region.program, feed.value)
    deliver(region, inputs.feeds, terms.iterator, restart)
    if home not in (Home.BEFORE_LOOP, Home.CALLER, Home.CONSTRUCTOR):
        check_built_before_runs(region, inputs.feeds, anchor)
    graph = None
    needs_graph = inputs.feeds or home is Home.BUILDER
    if needs_graph and home not in (Home.CALLER, Home.CONSTRUCTOR) and not graph_block(region):
        graph = graph_to_enter(region, anchor, bool(inputs.feeds))
    return BuildOnce(
        region,
        home,
        anchor,
        graph=graph,
        feeds=inputs.feeds,
        keys=inputs.keys,
        savers=terms.savers,
        restart=restart,
        assumption="; ".join(dict.fromkeys(inputs.assumptions)) or None,
    )
