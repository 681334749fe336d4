"""`retracing-shape`: a `tf.function` is given an array of a new length on each step."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.traces.arguments import traced_calls
from tfhoist.analysis.traces.changes import ChangingValues
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import CONTAINERS, SCALARS
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import attempt, fault, in_each_module

_ADVICE = (
    "Pad the input to a few fixed lengths, or use `tf.shape` and an `input_signature` with None"
)


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    changes, program = ChangingValues(origins), origins.program
    seen: set[ast.Call] = set()
    outcomes: dict[TracedFunction, Plan | Refusal] = {}
    for site in traced_calls(origins, module):
        if site.trace.option(*tensorflow2.RELAXING) or site.call in seen:
            continue
        for value in (given.value for given in site.arguments):
            is_list = program.values.is_only(value, CONTAINERS | SCALARS)
            if not is_list and (change := changes.of_length(value)):
                from tfhoist.planning.traces.relax_shapes import plan_relaxing

                message = (
                    f"{quoted(site.call.func)} is traced again for each new shape of "
                    f"{quoted(value)}, which changes at {place_of(change, value)}"
                )
                if site.trace not in outcomes:
                    outcomes[site.trace] = attempt(plan_relaxing, origins, site.trace)
                outcome, covers = outcomes[site.trace], (site.trace.options,)
                yield fault(
                    RULE.name, program, value, site.cause, message, _ADVICE, outcome, covers
                )
                seen.add(site.call)
                break


RULE = Rule("retracing-shape", in_each_module(_faults))
