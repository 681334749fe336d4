"""`retracing-callable`: a `tf.function` is given a new function object on each step."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import Module, opened_by
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.analysis.traces.arguments import TracedArgument, TracedCall, traced_calls
from tfhoist.analysis.traces.causes import eager_cause, runs_each_time
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.catalog.model import Kind
from tfhoist.planning.plans import Plan
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import attempt, fault, in_each_module

_ADVICE = "Make the function once, and pass whatever changes as a tensor argument of its own"


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    program = origins.program
    for site in traced_calls(origins, module):
        for given in site.arguments:
            made = _new_function(origins, site, given.value)
            owners = [made.value] if isinstance(made, ast.Attribute) else []
            if made and (cause := eager_cause(program, made, *owners)):
                message = (
                    f"{quoted(given.value)} is a new function, so {quoted(site.call.func)} is "
                    f"traced again, {how_often(cause)}"
                )
                outcome = attempt(_plan, origins, site, given, made, cause)
                yield fault(RULE.name, program, given.value, cause, message, _ADVICE, outcome)


def _new_function(origins: Origins, site: TracedCall, value: ast.expr) -> ast.AST | None:
    """What makes the function again each time that the call repeats."""
    kinds = origins.program.values.kinds(value)
    if not kinds & {Kind.FUNCTION, Kind.METHOD}:
        return None
    for node, path in [(followed(value), ())] if kinds == {Kind.METHOD} else origins.of(value):
        is_made = (
            isinstance(node, ast.Lambda | ast.FunctionDef)
            or origins.external_name(node) == "functools.partial"
            or (isinstance(node, ast.Attribute) and _is_method(origins, node))
        )
        if is_made and not path and runs_each_time(node, site.call, site.cause):
            return node
    return None


def _is_method(origins: Origins, read: ast.Attribute) -> bool:
    """An attribute that holds a bound method gives the same one each time."""
    methods = [v.ref for v in origins.program.values.of(read) if v.kind is Kind.METHOD]
    return any(method.name == read.attr for method in methods)


def _plan(
    origins: Origins, site: TracedCall, given: TracedArgument, made: ast.AST, cause: Cause
) -> Plan:
    from tfhoist.planning.traces.trace_once import place_trace

    program = origins.program
    if isinstance(made, ast.Lambda | ast.FunctionDef):
        functions = [opened_by(made)]
    else:
        functions = [
            v.ref for v in program.values.of(made) if v.kind in (Kind.FUNCTION, Kind.METHOD)
        ]
    plan = place_trace(
        origins, TracedFunction(made, given.value, tuple(functions), ()), cause, site.trace
    )
    plan.wish = last_name(made) or (given.parameter.arg if given.parameter else "function")
    return plan


RULE = Rule("retracing-callable", in_each_module(_faults))
