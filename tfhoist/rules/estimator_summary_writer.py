"""`estimator-summary-writer`: before 1.14, such a writer keeps its whole graph alive."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfhoist.analysis.estimators import (
    INITIALIZERS,
    releasing_hooks,
    training_calls,
    writers_in_model,
)
from tfhoist.analysis.project.release_range import Release
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.release_writers import ReleaseWriters, release_writers
from tfhoist.planning.wording import quoted
from tfhoist.rules.rule import Fault, Rule, Search

_CURED_IN = (1, 14)


def _find(search: Search) -> Iterator[Fault]:
    program = search.program
    plans: dict[tuple[ast.Call, ...], ReleaseWriters] = {}
    for module in (m for m in search.each_module() if "_file_writer" in m.source.text):
        release = program.releases.of(module)
        if release.all_have(_CURED_IN):
            continue
        for writer in writers_in_model(program, module):
            hooks, every = releasing_hooks(program, module), training_calls(program, module)
            calls = tuple(call for call in every if hooks.isdisjoint(scope_of(call).body.loads))
            if hooks and not calls:
                continue
            fault = _fault(writer, release)
            try:
                yield replace(fault, plan=plans.setdefault(calls, release_writers(writer, calls)))
            except Refusal as refusal:
                yield replace(fault, refusal=refusal)


def _fault(writer: ast.Call, release: Release) -> Fault:
    message = f"{quoted(writer)} keeps the whole graph of each `train()` call alive"
    if release.target >= _CURED_IN:
        message += release.explained(
            " before TensorFlow 1.14, and nothing rules such a release out"
        )
    advice = (
        "upgrading to TensorFlow 1.14 ends it; until then pass `train()` a hook that empties "
        f"`{INITIALIZERS}()`, and leave the writer where it is"
    )
    return Fault("estimator-summary-writer", writer, message, advice)


RULE = Rule("estimator-summary-writer", _find)
