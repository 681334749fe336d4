"""What the rules on queues share: each pipeline is found and planned once, for all of them."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.catalog.queues import HINTS
from tfhoist.planning.refusals import Refusal
from tfhoist.rules.rule import Fault, Rule, Search

if TYPE_CHECKING:
    from tfhoist.analysis.pipelines.pipeline import Pipeline
    from tfhoist.planning.queues.plan import QueuePlan

# Each pipeline that waits its turn costs a round of fixing.
_MAX_TURNS = 16


class PlannedPipeline(NamedTuple):
    pipeline: Pipeline
    heads: list[ast.AST]
    """The calls that start it, outside of unit tests."""
    plan: QueuePlan | None
    refusal: Refusal | None

    @property
    def advice(self) -> str:
        if not self.plan:
            return "read the data with tf.data, ported by hand"
        idle = " and ".join(f"`{setting}`" for setting in self.plan.idle_settings)
        return "read the data with tf.data" + (f", which has no use for {idle}" if idle else "")


def pipeline_faults(search: Search) -> Iterator[Fault]:
    rules = [r for r in search.rules if isinstance(r, PipelineRule) and search.wants(r.name)]
    pipelines = list(_planned_pipelines(search.program, search.modules))
    for rule in rules:
        for planned in pipelines:
            yield from rule.faults(search.program, planned)
        if rule.stray_faults:
            yield from rule.stray_faults(search, [planned.pipeline for planned in pipelines])


@dataclass(frozen=True, kw_only=True)
class PipelineRule(Rule):
    faults: Callable[[Program, PlannedPipeline], Iterable[Fault]]
    stray_faults: Callable[[Search, list[Pipeline]], Iterable[Fault]] | None = None
    """The faults in code that belongs to none of the pipelines."""
    find: Callable[[Search], Iterable[Fault]] = pipeline_faults


def _planned_pipelines(program: Program, modules: list[Module]) -> Iterator[PlannedPipeline]:
    hinted = [module for module in modules if any(hint in module.source.text for hint in HINTS)]
    if not hinted:
        return
    # The analysis and the planner are large, and most programs have no queue.
    from tfhoist.analysis.pipelines.pipeline import recover
    from tfhoist.planning.queues.strategy import plan_conversion

    editable = frozenset(modules)
    pipelines = recover(program, hinted)
    for pipeline in pipelines:
        runs = [run for run in pipeline.heads_of_all_runs if not pipeline.serves_a_test(run)]
        heads = [head for head in pipeline.heads if any(run.node is head.node for run in runs)]
        if not heads:
            continue
        around = program.project.companions(pipeline.home)
        near = [other for other in pipelines if scope_of(other.heads[0].node).module in around]
        plan, refusal = None, None
        try:
            plan = plan_conversion(program, pipeline, near, editable)
            plan.waits_its_turn = 1 < len(near) <= _MAX_TURNS
        except Refusal as raised:
            refusal = raised
        except Exception as error:
            # The finding holds without a plan, and so do those of the other rules.
            if os.environ.get("TFHOIST_DEBUG"):
                raise
            refusal = Refusal(
                "internal-error",
                f"tfhoist failed to plan the conversion ({error!r}); please report this",
            )
        yield PlannedPipeline(pipeline, [head.node for head in heads], plan, refusal)
