"""`repeated-tf-function`: a new `tf.function`, and so a new trace, on each pass or call."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import arguments, is_within, names_in, parent
from tfhoist.analysis.traces import Trace, cause_of_remaking, traces_in
from tfhoist.catalog.model import CONTAINERS, PLAIN_DATA, Kind
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.trace_once import TraceOnce, captured, place_trace
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import chain_remarks, how_often, loop_remark
from tfhoist.rules.rule import Fault, Rule, Search

_VALUES = PLAIN_DATA | CONTAINERS | {Kind.TENSOR, Kind.SETTING, Kind.FUNCTION, Kind.NONE}
_CODE = frozenset({Kind.TENSORFLOW, Kind.EXTERNAL, Kind.MODULE, Kind.CLASS})


def _find(search: Search) -> Iterator[Fault]:
    program = search.program
    for module in search.modules:
        for trace in traces_in(program, module):
            cause = cause_of_remaking(program, trace)
            if cause and not _serves_new_objects(program, trace, cause):
                yield _fault(program, trace, cause)


def _serves_new_objects(program: Program, trace: Trace, cause: Cause) -> bool:
    """A new model or optimizer needs a new function, for only a first trace may make Variables."""
    values, scope = program.values, scope_of(trace.node)
    given = [a for call in trace.calls if scope_of(call) is scope for a in arguments(call)]
    objects = [
        a for a in given if values.holds_graph_objects(a) or Kind.INSTANCE in values.kinds(a)
    ]
    objects += trace.node.args[:1] if isinstance(trace.node, ast.Call) else []
    names = [name for node in objects for name in names_in(node) if scope_of(name) is scope]
    return any(_is_new_object(program, n, cause, 4) for n in (*captured(program, trace), *names))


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


def _fault(program: Program, trace: Trace, cause: Cause) -> Fault:
    plan: TraceOnce | None = None
    refusal = None
    try:
        plan = place_trace(program, trace, cause)
    except Refusal as raised:
        refusal = raised
    name = f"`{trace.node.name}`" if isinstance(trace.node, ast.FunctionDef) else quoted(trace.node)
    advice = "Apply `tf.function` once, and pass whatever changes as a tensor argument"
    return Fault(
        "repeated-tf-function",
        trace.options,
        f"{name} is a new `tf.function`, traced again, {how_often(cause)}",
        plan.summary() if plan else advice,
        plan,
        refusal,
        loop_remark(program, cause),
        chain_remarks(cause),
    )


RULE = Rule("repeated-tf-function", _find)
