"""`retracing-argument`: a `tf.function` is given a new Python value on each step."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import literal
from tfhoist.analysis.traces.arguments import TracedArgument, TracedCall, traced_calls
from tfhoist.analysis.traces.causes import eager_cause
from tfhoist.analysis.traces.changes import ChangingValues, python_kinds
from tfhoist.analysis.traces.origins import Origins, default_of
from tfhoist.catalog.model import NUMBERS, SCALARS, Kind
from tfhoist.planning.legality.few_values import Options
from tfhoist.planning.wording import place_of, quoted
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import attempt, fault, in_each_module


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    for site in traced_calls(origins, module):
        changing = [given for given in site.arguments if _is_new_value(origins, site, given)]
        if changing:
            from tfhoist.planning.traces.tensor_argument import plan_tensors

            value = changing[0].value
            is_here = not changing[0].through
            message = (
                f"{quoted(site.call.func)} is traced again for each new Python value of "
                f"{quoted(value)}" + ("" if is_here else f" ({place_of(value, site.call)})")
            )
            advice = (
                f"Write the function so that it works on a tensor, and pass {quoted(value)} as one"
            )
            outcome = attempt(plan_tensors, origins, site, changing)
            node = value if is_here else site.call
            yield fault(
                RULE.name, origins.program, node, site.cause, message, advice, outcome, (value,)
            )


def _is_new_value(origins: Origins, site: TracedCall, given: TracedArgument) -> bool:
    program, value = origins.program, given.value
    kinds = python_kinds(origins, value)
    if isinstance(value, ast.Constant) or not kinds or not kinds <= SCALARS | {Kind.UNKNOWN}:
        return False
    if kinds <= SCALARS:
        cause = eager_cause(program, value) if given.through else site.cause
        if cause and _keeps_changing(program, value, cause):
            return True
    elif not _is_number_where_seen(origins, value):
        return False
    change = ChangingValues(origins).of_number(value)
    if change is None or (kinds == {Kind.INT} and not isinstance(change, ast.Call | ast.arg)):
        return False
    # The counter of an inner loop comes round again.
    return not (isinstance(change, ast.Call) and eager_cause(program, change))


def _is_number_where_seen(origins: Origins, value: ast.expr) -> bool:
    """Where a caller is not visible, another caller or a default shows that it is a number."""
    made = [node for node, _ in origins.of(value)]
    if any(isinstance(node, ast.Call) for node in made):
        return False
    defaults = [literal(default_of(node)) for node in made if isinstance(node, ast.arg)]
    is_seen = bool(origins.program.values.kinds(value) & NUMBERS)
    return is_seen or any(isinstance(default, int | float) for default in defaults)


def _keeps_changing(program: Program, value: ast.expr, cause: Cause) -> bool:
    scope = scope_of(value)
    if cause.loop is None:
        return False
    extent = program.lifetimes.of(scope) if cause.calls else program.call_graph.extent(cause.loop)
    options = Options(program, scope.node if cause.calls else cause.loop)
    variation = program.invariance.variation(value, extent, follows=True)
    return variation is not None and not options.has_few_values(value)


RULE = Rule("retracing-argument", in_each_module(_faults))
