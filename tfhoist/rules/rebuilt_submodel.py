"""`rebuilt-submodel`: a model over existing layers is built, and traced, again and again."""

from __future__ import annotations

from collections.abc import Iterator

from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.traces.rebuilt import rebuilt_views
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import attempt, fault, in_each_module

_ADVICE = (
    "Build the sub-model once for each layer that you read, and again only when the model changes"
)


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    for built in rebuilt_views(origins, module):
        from tfhoist.planning.traces.submodel_once import plan_view

        message = (
            f"{quoted(built.site)} makes a new model of the same layers, which is traced again, "
            f"{how_often(built.cause)}"
        )
        outcome = attempt(plan_view, origins, built)
        # `rebuilt-model` points at the call of a function that only builds.
        function = scope_of(built.site)
        is_builder = function.is_function and not origins.program.running.is_running(function)
        covers = built.cause.calls[-1:] if is_builder else ()
        yield fault(
            RULE.name, origins.program, built.site, built.cause, message, _ADVICE, outcome, covers
        )


RULE = Rule("rebuilt-submodel", in_each_module(_faults), formerly="rebuilt-model")
