"""Where one `tf.function` can go. A trace keeps the Python values it saw, so none may change."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.repetition import Cause, Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_bindings, loads_of, reaching
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    Function,
    Loop,
    argument,
    arguments,
    has_unpacking,
    is_load,
    is_within,
    last_name,
    names_in,
    parent,
    root,
    start,
    statement_of,
)
from tfhoist.analysis.traces import Trace
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Effect, Kind
from tfhoist.planning.first_use import check_takes_variables
from tfhoist.planning.on_object import takes_attributes
from tfhoist.planning.plans import Home, Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import how_it_changes, quoted

_TENSORFLOW_OBJECTS = {Kind.VARIABLE, Kind.MODEL, Kind.LAYER, Kind.OPTIMIZER, Kind.INSTANCE}


@dataclass(eq=False)
class TraceOnce(Plan):
    """One `tf.function` takes the place of a new one on each pass or call."""

    node: ast.AST
    """A decorated definition, a call, or an assignment of one."""
    home: Home
    anchor: ast.stmt
    definition: Scope | None = None
    """A plain function that has to move along."""
    lifted: list[str] = field(default_factory=list)
    """Captured variables that become parameters."""
    calls: list[ast.Call] = field(default_factory=list)

    def summary(self) -> str:
        text = "Make it once" + (", on first use" if self.home is Home.INSTANCE else ", outside")
        if self.lifted:
            text += f", and pass it {', '.join(f'`{name}`' for name in self.lifted)}"
        return text


def captured(program: Program, trace: Trace) -> list[ast.Name]:
    """The variables of the scopes around them that the traced functions read."""
    return [
        name
        for function in trace.functions
        for read in program.builders.of(function).reads
        for name in names_in(read)
        if not comprehension_binding(name)
        and scope_of(name).owner_of(name.id) not in program.builders.of(function).functions
    ]


def place_trace(program: Program, trace: Trace, cause: Cause) -> TraceOnce:
    scope = scope_of(trace.node)
    check_takes_variables(scope)
    if any(scope_of(call) is not scope for call in trace.calls) and cause.calls:
        return _place_factory(program, trace, cause)
    assumption = _check_body(program, trace)
    subject = Subject(is_eager=True)
    loops, is_open = program.repetition.loops_on_one_graph(trace.node, subject)
    is_called_again = is_open and program.repetition.cause_of_calls(scope, subject)
    refusal = Refusal("unnamed", "no place outside suits it")
    for loop in [*([None] if is_called_again else []), *reversed(loops)]:
        try:
            plan = _before_loop(program, trace, loop) if loop else _outside(program, trace, cause)
        except Refusal as error:
            refusal = error
        else:
            plan.assumption = assumption
            return plan
    raise refusal


def _check_body(program: Program, trace: Trace) -> str | None:
    """Python in the body runs when it is traced, which will be once."""
    assumptions = []
    if not trace.functions:
        assert isinstance(trace.node, ast.Call)
        if not program.values.is_only(trace.node.args[0], _TENSORFLOW_OBJECTS | {Kind.TENSORFLOW}):
            assumptions.append(f"{quoted(trace.node.args[0])} does nothing but build ops")
    for function in trace.functions:
        builder = program.builders.of(function)
        if found := [*builder.effects, *builder.prints]:
            raise Refusal(
                "unnamed", f"{quoted(found[0])} runs at each trace, and would run only once"
            )
        assumptions += [f"{quoted(call)} does nothing but build ops" for call in builder.unseen[:1]]
        for node, (effect, symbol) in program.summaries.built_by(function):
            if effect is Effect.MODEL or (
                effect is Effect.STATE and symbol and symbol.result is Kind.VARIABLE
            ):
                raise Refusal("unnamed", f"{quoted(node)} makes new state at each trace")
            seed = (
                isinstance(node, ast.Call)
                and symbol
                and argument(node, symbol.position("seed"), "seed")
            )
            if seed:
                raise Refusal(
                    "unnamed",
                    f"{quoted(node)} has a seed, and each new trace starts its stream again",
                )
    return (
        f"its source is not visible, so this assumes that {assumptions[0]}" if assumptions else None
    )


def _definition(trace: Trace, inside: ast.AST) -> Scope | None:
    """The traced function, if it is defined in the same loop or function."""
    inner = [f for f in trace.functions if is_within(f.node, inside) and f.node is not inside]
    return inner[0] if len(inner) == len(trace.functions) == 1 else None


def _liftable(trace: Trace, definition: Scope | None, names: list[ast.Name]) -> bool:
    """Whether captured variables can become parameters."""
    if definition is None or not isinstance(definition.node, Function) or trace.has_signature:
        return False
    listed = definition.node.args
    is_plain = not (listed.defaults or listed.vararg or listed.kwarg or listed.kwonlyargs)
    if isinstance(definition.node, ast.Lambda):
        is_plain &= bool(listed.args)
    elif trace.node is definition.node:
        is_plain &= len(loads_of(definition.node)) == len(trace.calls)
    else:
        is_plain &= len(loads_of(definition.node)) == 1
    are_near = all(
        scope_of(call) is scope_of(trace.node) and not call.keywords and not has_unpacking(call)
        for call in trace.calls
    )
    return is_plain and are_near and all(is_within(name, definition.node) for name in names)


def _evaluated(trace: Trace, definition: Scope | None) -> Iterator[ast.expr]:
    """What is evaluated when the function is made."""
    if isinstance(trace.node, ast.Call):
        yield trace.node.func
        yield from arguments(trace.node)[definition is not None :]
    if definition:
        yield from definition.decorators
        yield from getattr(definition.node, "args").defaults  # noqa: B009


def _check_invariant(
    program: Program, trace: Trace, definition: Scope | None, extent: Extent, lifted: list[ast.Name]
) -> None:
    own = [b for name in lifted for b in all_bindings(scope_of(name).owner_of(name.id), name.id)]
    own += [definition.node] if definition else []
    for function in trace.functions:
        if variation := program.invariance.hidden_variation(function, extent, own):
            raise Refusal("unnamed", f"it captures {how_it_changes(variation)}")
    for node in _evaluated(trace, definition):
        if variation := program.invariance.variation(node, extent, own):
            raise Refusal("unnamed", f"it depends on {how_it_changes(variation)}")
    # Switching `layer.trainable` takes effect only in a new trace.
    for store in program.classes.stores_named(scope_of(trace.node).module, "trainable"):
        if extent.holds(store):
            raise Refusal(
                "unnamed", f"{quoted(store)} changes, and only a new trace would see that"
            )


def _plan(
    trace: Trace, home: Home, anchor: ast.stmt, definition: Scope | None, lifted: list[ast.Name]
) -> TraceOnce:
    is_separate = (
        definition
        and definition.node is not trace.node
        and not isinstance(definition.node, ast.Lambda)
    )
    names = list(dict.fromkeys(name.id for name in lifted))
    return TraceOnce(
        trace.node, home, anchor, definition if is_separate else None, names, list(trace.calls)
    )


def _before_loop(program: Program, trace: Trace, loop: Loop) -> TraceOnce:
    extent = program.call_graph.extent(loop)
    definition = _definition(trace, loop)
    own = [definition.node] if definition else []
    changing = [
        n
        for n in captured(program, trace)
        if program.invariance.variation(n, extent, own, follows=True)
    ]
    tensors = [name for name in changing if program.values.kinds(name) == {Kind.TENSOR}]
    lifted = tensors if _liftable(trace, definition, tensors) else []
    _check_invariant(program, trace, definition, extent, lifted)
    _check_name(definition)
    if is_elif(statement_of(loop)):
        raise Refusal("unnamed", "no statement can stand before its loop")
    return _plan(trace, Home.BEFORE_LOOP, statement_of(loop), definition, lifted)


def _check_name(definition: Scope | None) -> None:
    outer = definition and definition.outer
    if definition and outer and len(outer.body.bindings.get(definition.name, ())) > 1:
        raise Refusal("unnamed", f"`{definition.name}` has other definitions too")


def _outside(program: Program, trace: Trace, cause: Cause) -> TraceOnce:
    """At the top of the module or, if it uses `self`, on the object."""
    scope = scope_of(trace.node)
    definition = _definition(trace, scope.node)
    evaluated = [n for node in _evaluated(trace, definition) for n in names_in(node) if is_load(n)]
    local = [
        name
        for name in (*captured(program, trace), *evaluated)
        if scope_of(name).owner_of(name.id).is_function
        and not (definition and reaching(name).bindings == {definition.node})
    ]
    lifted = [name for name in local if not is_self(name)]
    for name in lifted:
        if (
            name in evaluated
            or not _can_be_argument(program, name, cause)
            or not _liftable(trace, definition, lifted)
        ):
            raise Refusal("unnamed", f"it captures `{name.id}`, which may differ from call to call")
    _check_invariant(program, trace, definition, program.lifetimes.of(scope), lifted)
    _check_name(definition)
    if len(lifted) < len(local):
        anchor = statement_of(definition.node if definition else trace.node)
        if (
            not scope.self_name
            or not scope.owner_class
            or not takes_attributes(program, scope.owner_class, True)
            or is_elif(anchor)
        ):
            raise Refusal("unnamed", "it uses `self`, which cannot keep it")
        return _plan(trace, Home.INSTANCE, anchor, definition, lifted)
    top = list(scope.enclosing())[-2].node
    for name in evaluated:
        if any(
            start(binding) > start(top)
            for binding in reaching(name).bindings
            if not definition or binding is not definition.node
        ):
            raise Refusal("unnamed", f"`{name.id}` is defined only later")
    return _plan(trace, Home.MODULE, statement_of(top), definition, lifted)


def _can_be_argument(program: Program, name: ast.Name, cause: Cause) -> bool:
    """A tensor can; an object can if it is always the same one."""
    kinds = program.values.kinds(name)
    if kinds == {Kind.TENSOR}:
        return True
    bindings = list(reaching(name).bindings)
    if (
        not kinds <= _TENSORFLOW_OBJECTS
        or not isinstance(bindings[0], ast.arg)
        or len(bindings) > 1
    ):
        return False
    calls = program.calls.callers(scope_of(bindings[0]))
    given = [call.argument_for(bindings[0]) for call in calls]
    origins = {reaching(node).bindings if isinstance(node, ast.Name) else None for node in given}
    return cause.loop is not None and len(origins) == 1 and None not in origins


def _place_factory(program: Program, trace: Trace, cause: Cause) -> TraceOnce:
    """A function that makes and returns it is called in a loop, so that call moves."""
    site, loop = cause.calls[-1], cause.loop
    if loop is None or len(cause.calls) > 1 or not isinstance(site, ast.Call):
        raise Refusal("unnamed", "it is made in one function and called in another")
    assumption = _check_body(program, trace)
    extent = program.call_graph.extent(loop)
    if variation := program.invariance.variation(site, extent):
        raise Refusal("unnamed", f"it depends on {how_it_changes(variation)}")
    if last_name(root(site.func)) and isinstance(parent(site), ast.Expr):
        raise Refusal("unnamed", "it is made in one function and called in another")
    return TraceOnce(site, Home.BEFORE_LOOP, statement_of(loop), assumption=assumption)
