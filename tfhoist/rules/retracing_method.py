"""`retracing-method`: each round makes a new object, whose `tf.function` has no trace yet."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    arguments,
    call_taking,
    is_called,
    last_name,
    method_called_on,
    parent,
)
from tfhoist.analysis.traces.causes import eager_cause, runs_each_time
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.catalog.model import Kind
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import fault, in_each_module

_MAKES_WEIGHTS = (Kind.VARIABLE, Kind.MODEL, Kind.LAYER, Kind.OPTIMIZER)


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    program, seen = origins.program, set()
    for trace in origins.traces(module):
        scope = scope_of(trace.node)
        cls = scope if scope.is_class else scope.owner_class if scope.name == "__init__" else None
        is_static = scope.is_class and not any(function.self_name for function in trace.functions)
        if cls is None or is_static or _has_own_weights(program, cls):
            continue
        for made in _objects(origins, trace, cls):
            cause = eager_cause(program, made)
            if cause and made not in seen and not _is_new_for_a_reason(origins, made, cause):
                seen.add(made)
                name = trace.functions[0].name if trace.functions else "function"
                message = (
                    f"{quoted(made)} makes a new object, which traces `{name}` again, "
                    f"{how_often(cause)}"
                )
                advice = f"Make one `{cls.name}`, and pass what changes to `{name}` as a tensor"
                refusal = Refusal(
                    "object-may-hold-state",
                    f"Each `{cls.name}` may hold state of its own, so tfhoist does not share one",
                )
                yield fault(RULE.name, program, made, cause, message, advice, refusal)


def _objects(origins: Origins, trace: TracedFunction, cls: Scope) -> Iterator[ast.Call]:
    """The calls that make an object whose traced function is then called."""
    program = origins.program
    ways = program.calls.leading_to(trace.calls)
    sites = {site for found in ways.values() for site in found}
    family = sorted(program.classes.family(cls), key=lambda member: member.name)
    for use in (use for member in family for use in program.calls.uses(member.node)):
        made = parent(use)
        if isinstance(made, ast.Call) and is_called(use):
            holders = origins.holders(made)
            is_kept = any(
                last_name(getattr(call_taking(h), "func", h)) == "append" for h in holders
            )
            is_kept |= isinstance(parent(made), ast.ListComp | ast.DictComp)
            if not is_kept and any({parent(h), method_called_on(h)} & sites for h in holders):
                yield made


def _has_own_weights(program: Program, cls: Scope) -> bool:
    """A new model needs a new trace."""
    if any("Module" not in str(base.ref) for base in program.classes.foreign_bases(cls)):
        return True
    constructors = [
        program.classes.method(member, "__init__") for member in program.classes.family(cls)
    ]
    return any(
        program.values.kinds(node).intersection(_MAKES_WEIGHTS)
        or Kind.INSTANCE in program.values.kinds(node)
        for constructor in filter(None, constructors)
        for function in program.builders.of(constructor).functions
        for node in function.body.operations
        if isinstance(node, ast.Call)
    )


def _is_new_for_a_reason(origins: Origins, made: ast.Call, cause: Cause) -> bool:
    """Whether it wraps a model, or an unknown object, that is new each time."""
    values = origins.program.values
    objects = [given for given in arguments(made) if not values.is_data(given)]
    return any(
        path or runs_each_time(node, made, cause)
        for given in objects
        if not values.is_only(given, {Kind.TENSOR})
        for node, path in origins.of(given)
    )


RULE = Rule("retracing-method", in_each_module(_faults))
