"""`retraced-dataset`: the same Dataset is built, and its functions traced, again and again."""

from __future__ import annotations

from collections.abc import Iterator

from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.traces.rebuilt import rebuilt_datasets
from tfhoist.rules.causes import how_often
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import attempt, fault, in_each_module

_ADVICE = (
    "Build the Dataset once. Keep what changes in a `tf.Variable`, and let `shuffle` give each "
    "epoch its order"
)


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    for built in rebuilt_datasets(origins, module):
        from tfhoist.planning.traces.dataset_once import plan_dataset

        message = (
            f"`{last_name(built.site.func)}` traces its function again, for the same data, "
            f"{how_often(built.cause)}"
        )
        outcome = attempt(plan_dataset, origins, built)
        covers = (*built.feeders, built.value)
        yield fault(
            RULE.name, origins.program, built.site, built.cause, message, _ADVICE, outcome, covers
        )


RULE = Rule("retraced-dataset", in_each_module(_faults))
