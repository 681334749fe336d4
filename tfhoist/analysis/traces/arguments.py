"""The arguments that the repeated calls of a `tf.function` are given."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Module, scope_of, source_order
from tfhoist.analysis.syntax.tree import last_name, literal
from tfhoist.analysis.traces.causes import cause_of_remaking, eager_cause
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.catalog.model import Kind


@dataclass(frozen=True)
class TracedArgument:
    value: ast.expr
    parameter: ast.arg | None
    """None if the function's source, or the parameter that takes the value, is not known."""
    through: tuple[ast.expr, ...] = ()
    """The `**` arguments that carry it to the call."""


@dataclass(frozen=True)
class TracedCall:
    trace: TracedFunction
    call: ast.Call
    arguments: tuple[TracedArgument, ...]
    cause: Cause


def traced_calls(origins: Origins, module: Module) -> Iterator[TracedCall]:
    """The calls that repeat, of each function that lasts and has no `input_signature`."""
    program = origins.program
    for trace in origins.traces(module):
        if trace.has_signature or cause_of_remaking(program, trace):
            continue
        for call in trace.calls:
            is_asked = (call.args or call.keywords) and _is_first_target(origins, trace, call)
            if is_asked and (cause := eager_cause(program, call)):
                yield TracedCall(trace, call, tuple(_arguments(origins, trace, call)), cause)


def _is_first_target(origins: Origins, trace: TracedFunction, call: ast.Call) -> bool:
    """A method that subclasses trace too is one call, and gets one finding."""
    traced = [
        v.ref for v in origins.program.values.of(call.func) if v.kind is Kind.TRACED and v.ref
    ]
    first = min(traced, key=lambda function: source_order(function.node), default=None)
    return first is None or first in trace.functions


def _arguments(origins: Origins, trace: TracedFunction, call: ast.Call) -> Iterator[TracedArgument]:
    entering = trace.entering(call)[0] if len(trace.functions) == 1 else None
    parameters = {p.arg: p for p in entering.function.parameters} if entering else {}
    for value in call.args:
        yield TracedArgument(value, entering.parameter_for(value) if entering else None)
    for name, value, through in _keywords(origins, call, ()):
        yield TracedArgument(value, parameters.get(name), through)


def _keywords(
    origins: Origins, call: ast.Call, through: tuple[ast.expr, ...]
) -> Iterator[tuple[str, ast.expr, tuple[ast.expr, ...]]]:
    for keyword in call.keywords:
        if keyword.arg:
            yield keyword.arg, keyword.value, through
        elif keyword.value not in through:
            yield from _unpacked(origins, keyword.value, (*through, keyword.value))


def _unpacked(
    origins: Origins, packed: ast.expr, through: tuple[ast.expr, ...]
) -> Iterator[tuple[str, ast.expr, tuple[ast.expr, ...]]]:
    binding, made = sole_binding(packed), followed(packed)
    if isinstance(binding, ast.arg):
        function = scope_of(binding)
        if getattr(function.node, "args").kwarg is binding:  # noqa: B009
            own = {parameter.arg for parameter in function.parameters}
            for site in (call.site for call in origins.callers(function)):
                found = _keywords(origins, site, through) if isinstance(site, ast.Call) else ()
                yield from (entry for entry in found if entry[0] not in own)
    elif isinstance(made, ast.Dict):
        for key, value in zip(made.keys, made.values, strict=True):
            if isinstance(name := literal(key), str):
                yield name, value, through
    elif isinstance(made, ast.Call) and last_name(made.func) == "dict":
        yield from _keywords(origins, made, through)
