"""Pass `train()` a hook that lets go of the summary writers' initializers."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from tfhoist.analysis.estimators import INITIALIZERS
from tfhoist.analysis.syntax.tree import argument, has_unpacking
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_ASSUMPTION = (
    f"`{INITIALIZERS}()` returns TensorFlow's own list, as it does in 1.13, "
    "and nothing reads that list once `train()` has ended"
)


@dataclass(eq=False)
class ReleaseWriters(Plan):
    calls: list[ast.Call]
    """The calls of `train`, or of `TrainSpec`, that get the hook."""


def release_writers(writer: ast.Call, calls: Sequence[ast.Call]) -> ReleaseWriters:
    if not calls:
        raise Refusal(
            "no-train-call", "tfhoist found no call of this Estimator's `train()` to pass a hook to"
        )
    for call in calls:
        if has_unpacking(call) and not argument(call, None, "hooks"):
            raise Refusal(
                "unpacked-hooks",
                f"{quoted(call)} ({place_of(call, writer)}) may get its hooks from `*` or "
                "`**` arguments, so one more cannot be added",
            )
    return ReleaseWriters(list(calls), assumption=_ASSUMPTION)
