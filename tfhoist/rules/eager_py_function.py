"""`eager-py-function`: outside a trace, `tf.py_function` keeps its inputs on each call."""

from __future__ import annotations

from collections.abc import Iterator

from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.traces.causes import eager_cause, may_be_traced
from tfhoist.analysis.traces.functions import calls_in
from tfhoist.analysis.traces.origins import Origins
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import fault, in_each_module


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    program = origins.program
    for call in calls_in(module, "py_function"):
        is_eager = (
            program.symbols.name(call) == "py_function"
            and program.releases.mode(module) is Mode.EAGER
        )
        if is_eager and not may_be_traced(origins, call) and (cause := eager_cause(program, call)):
            message = f"{quoted(call.func)} runs eagerly, and keeps its inputs, {how_often(cause)}"
            advice = "Call the function directly. Eager code needs no `py_function`"
            refusal = Refusal(
                "py-function-converts",
                "`py_function` also converts its arguments and results, unlike a direct call",
            )
            yield fault(RULE.name, program, call, cause, message, advice, refusal)


RULE = Rule("eager-py-function", in_each_module(_faults))
