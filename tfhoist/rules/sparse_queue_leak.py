"""`sparse-queue-leak`: sparse handles that are stored and not surely restored."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.values.unit_tests import is_test
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rules.pipelines import PipelineRule, PlannedPipeline
from tfhoist.rules.rule import Fault, Search

if TYPE_CHECKING:
    from tfhoist.analysis.pipelines.pipeline import Pipeline

_STORE = "_store_sparse_tensors"
_RESTORES = ("_restore_sparse_tensors", "_take_many_sparse_from_tensors_map")
_STORES = "parks each SparseTensor in a map until its restore op runs"


def _faults(program: Program, planned: PlannedPipeline) -> Iterator[Fault]:
    from tfhoist.analysis.pipelines.model import Packed
    from tfhoist.rules.sparse_handles import leak_of

    pipeline, _, plan, refusal = planned
    found = {}
    for put in pipeline.puts:
        if leak := leak_of(program, pipeline, put):
            store = put.tensors.node if isinstance(put.tensors, Packed) else None
            found[store or put.node] = leak
    for node, (cause, cure) in found.items():
        message = f"{quoted(node)} {_STORES}, and {cause}"
        yield Fault(
            "sparse-queue-leak", node, message, planned.advice if plan else cure, plan, refusal
        )


def _stray_faults(search: Search, pipelines: list[Pipeline]) -> Iterator[Fault]:
    """A library may store for a queue that its user makes. If it never restores, that leaks."""
    program = search.program
    followed = {event.node for pipeline in pipelines for event in pipeline.events}
    for module in search.modules:
        if not module.mentions(_STORE) or program.usage.of(module, *_RESTORES):
            continue
        from tfhoist.rules.sparse_handles import RESTORE_FIRST

        for call in program.usage.calls_of(module, _STORE):
            scope = scope_of(call)
            if (
                scope.module is module
                and call not in followed
                and not is_test(program.classes, scope)
            ):
                refusal = Refusal(
                    "queue-not-followed",
                    f"tfhoist could not find the queue that {located(call)} stores for",
                )
                message = f"{quoted(call)} {_STORES}, and nothing in the project restores them"
                yield Fault("sparse-queue-leak", call, message, RESTORE_FIRST, refusal=refusal)


RULE = PipelineRule("sparse-queue-leak", faults=_faults, stray_faults=_stray_faults)
