"""`eager-vectorization`: outside a trace, `jacobian` and `vectorized_map` trace on each call."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import argument, literal, parent, receiver
from tfhoist.analysis.traces.causes import eager_cause, may_be_traced
from tfhoist.analysis.traces.functions import calls_in
from tfhoist.analysis.traces.origins import Origins
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import attempt, fault, in_each_module

_ADVICE = "Move it, with its tape, into a `tf.function` that takes and returns only tensors"


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    program = origins.program
    wrappers: dict[Scope, Plan | Refusal] = {}
    for call in calls_in(module, "jacobian", "batch_jacobian", "vectorized_map"):
        is_eager = _traces_itself(origins, call) and not may_be_traced(origins, call)
        if is_eager and (cause := eager_cause(program, call)):
            from tfhoist.planning.traces.trace_around import plan_trace_around
            from tfhoist.planning.traces.trace_statements import plan_trace_statements

            message = f"{quoted(call.func)} traces a new function {how_often(cause)}"
            scope = scope_of(call)
            if scope not in wrappers:
                wrappers[scope] = attempt(plan_trace_around, origins, call)
            outcome = wrappers[scope]
            if isinstance(outcome, Refusal):
                outcome = attempt(plan_trace_statements, origins, call)
            yield fault(RULE.name, program, call, cause, message, _ADVICE, outcome)


def _traces_itself(origins: Origins, call: ast.Call) -> bool:
    program, tape = origins.program, receiver(call)
    mode = program.releases.mode(scope_of(call).module)
    if program.symbols.name(call) == "vectorized_map":
        return mode is Mode.EAGER
    if (
        tape is None
        or mode is Mode.GRAPH
        or literal(argument(call, None, "experimental_use_pfor")) is False
    ):
        return False
    managers = [getattr(parent(made), "context_expr", made) for made, _ in origins.of(tape)]
    return any(program.symbols.name(manager).endswith("GradientTape") for manager in managers)


RULE = Rule("eager-vectorization", in_each_module(_faults))
