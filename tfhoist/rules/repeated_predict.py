"""`repeated-predict`: `model.predict` builds a pipeline for one small batch, again and again."""

from __future__ import annotations

from collections.abc import Iterator

from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.traces.keras_calls import keras_calls
from tfhoist.analysis.traces.origins import Origins
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import attempt, fault, in_each_module

_ADVICE = "Collect the rows and call `predict` once, or call `predict_on_batch` on each batch"


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    for found in keras_calls(origins, module, "predict"):
        from tfhoist.planning.traces.batch_method import plan_on_batch

        message = f"{quoted(found.call.func)} builds a new input pipeline {how_often(found.cause)}"
        outcome = attempt(plan_on_batch, origins, found)
        yield fault(RULE.name, origins.program, found.call, found.cause, message, _ADVICE, outcome)


RULE = Rule("repeated-predict", in_each_module(_faults))
