"""`repeated-tf-function`: a new `tf.function`, and so a new trace, on each pass or call."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import arguments, is_called, is_within, names_in, parent
from tfhoist.analysis.traces.causes import cause_of_remaking
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.catalog.model import CONTAINERS, HOLDS_WEIGHTS, PLAIN_DATA, Kind
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import attempt, fault, in_each_module

_ADVICE = "Apply `tf.function` once, and pass whatever changes as a tensor argument"
_VALUES = PLAIN_DATA | CONTAINERS | {Kind.TENSOR, Kind.SETTING, Kind.FUNCTION, Kind.NONE}
_CODE = frozenset({Kind.TENSORFLOW, Kind.EXTERNAL, Kind.MODULE, Kind.CLASS})


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    program = origins.program
    for trace in origins.traces(module):
        cause = cause_of_remaking(program, trace)
        if cause and not _serves_new_objects(origins, trace, cause):
            from tfhoist.planning.traces.trace_once import place_trace

            node = trace.node
            name = f"`{node.name}`" if isinstance(node, ast.FunctionDef) else quoted(node)
            message = f"{name} is a new `tf.function`, traced again, {how_often(cause)}"
            outcome = attempt(place_trace, origins, trace, cause)
            yield fault(RULE.name, program, trace.options, cause, message, _ADVICE, outcome)


def _serves_new_objects(origins: Origins, trace: TracedFunction, cause: Cause) -> bool:
    """A new model or optimizer needs a new function, for only a first trace may make Variables."""
    from tfhoist.planning.traces.trace_once import captured

    program, scope = origins.program, scope_of(trace.node)
    given = [a for call in trace.calls if scope_of(call) is scope for a in arguments(call)]
    objects = [a for a in given if program.values.leaf_kinds(a) & HOLDS_WEIGHTS]
    wrapped = trace.node.args[:1] if isinstance(trace.node, ast.Call) else []
    names = [
        name for node in (*objects, *wrapped) for name in names_in(node) if scope_of(name) is scope
    ]
    return any(
        _is_new_object(program, name, cause, depth=4)
        for name in (*captured(program, trace), *names)
        if _may_hold_weights(program, name) or any(is_within(name, node) for node in wrapped)
    )


def _may_hold_weights(program: Program, name: ast.Name) -> bool:
    """Of an unknown object, only being called or having its attributes read shows that.

    A metric has Variables too, but one can be reset and used again.
    """
    if program.values.leaf_kinds(name) & HOLDS_WEIGHTS:
        return True
    if "metrics." in program.symbols.name(followed(name)):
        return False
    return is_called(name) or isinstance(parent(name), ast.Attribute)


def _is_new_object(program: Program, name: ast.Name, cause: Cause, depth: int) -> bool:
    kinds = program.values.leaf_kinds(name)
    if kinds <= _VALUES | _CODE or not depth:
        return False
    for binding in reaching(name).bindings:
        if isinstance(binding, ast.arg):
            given = _given(binding, cause, program)
            if any(_is_new_object(program, node, cause, depth - 1) for node in given):
                return True
        elif _is_bound_each_time(binding, cause):
            return not _is_batch(binding, kinds)
    return False


def _is_bound_each_time(binding: ast.AST, cause: Cause) -> bool:
    scope = scope_of(binding)
    if cause.loop is None:
        return scope is cause.entry or scope in map(scope_of, cause.calls)
    is_below = scope.is_function and not is_within(cause.loop, scope.node)
    return is_below or is_within(binding, cause.loop)


def _is_batch(binding: ast.AST, kinds: frozenset[Kind]) -> bool:
    """What a loop takes from an unseen iterable is data."""
    above = parent(binding)
    above = parent(above) if isinstance(above, ast.Tuple) else above
    return isinstance(above, ast.For) and kinds <= _VALUES | {Kind.UNKNOWN}


def _given(parameter: ast.arg, cause: Cause, program: Program) -> Iterator[ast.Name]:
    function: Scope = scope_of(parameter)
    for call in program.calls.callers(function):
        given = call.argument_for(parameter)
        if given is None and function.self_name == parameter.arg:
            given = getattr(getattr(call.site, "func", None), "value", None)
        if given is not None and call.site in cause.calls:
            yield from names_in(given)


RULE = Rule("repeated-tf-function", in_each_module(_faults))
