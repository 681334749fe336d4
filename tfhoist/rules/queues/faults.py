"""One fault for each pipeline, and one more where it leaks. They share a plan."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tfhoist.analysis.pipelines.recovery import Pipeline, recover
from tfhoist.analysis.program import Program
from tfhoist.analysis.scopes import Module, Scope, scope_of
from tfhoist.rules.model import Fault, Refusal, quoted
from tfhoist.rules.queues.conversion import Choice, Conversion, Names
from tfhoist.rules.queues.draft import Draft
from tfhoist.rules.queues.leaks import leaks
from tfhoist.rules.queues.legality import check_convertible
from tfhoist.rules.queues.plan import QueuePlan
from tfhoist.rules.queues.porter import port

# Each pipeline that waits its turn costs a round of fixing.
_MAX_TURNS = 16


def queue_faults(
    program: Program, modules: list[Module], editable: frozenset[Module]
) -> Iterator[Fault]:
    pipelines, names = recover(program, modules), Names()
    for pipeline in pipelines:
        heads = [head for head in pipeline.heads if not _is_test(program, scope_of(head.node))]
        if not heads:
            continue
        home = scope_of(heads[0].node).module
        around = program.project.companions(home)
        near = [other for other in pipelines if scope_of(other.heads[0].node).module in around]
        plan, reason = None, None
        try:
            check_convertible(program, pipeline, near)
            plan = _planned(program, pipeline, names)
            plan.around, plan.editable = around, editable
            plan.waits_its_turn = 1 < len(near) <= _MAX_TURNS
        except Refusal as refusal:
            reason = str(refusal)
        except Exception as error:
            # The finding holds without a plan, and so do those of the other rules.
            if os.environ.get("TFHOIST_DEBUG"):
                raise
            reason = f"tfhoist failed to plan the conversion ({error!r}); please report this"
        advice = "read the data with tf.data" + ", ported by hand" * (plan is None)
        covers = tuple(head.node for head in heads)
        for head in heads:
            message = f"{quoted(head.node)} starts a queue pipeline, which tf.data has replaced"
            yield Fault("queue-pipeline", head.node, message, advice, plan, reason, covers=covers)
        for node, message, cure in leaks(program, pipeline):
            yield Fault("sparse-queue-leak", node, message, advice if plan else cure, plan, reason)


def _is_test(program: Program, scope: Scope) -> bool:
    return "testing_util" in scope.module.source.path.stem or program.repetition.is_test(scope)


def _planned(program: Program, pipeline: Pipeline, names: Names) -> QueuePlan:
    """Where a choice of the strategy leads to a refusal, do without it."""
    refusals, strategies = [], [frozenset(Choice)]
    for strategy in strategies:
        conversion = Conversion(program, pipeline, names, strategy)
        try:
            _converted(conversion)
            if conversion.captures_state():
                again = Conversion(program, pipeline, names, strategy)
                again.initializer = conversion.way_to_initialize()
                conversion = _converted(again)
            return conversion.plan()
        except Refusal as refusal:
            refusals += [refusal] * (Choice.PARSE_BATCHES not in conversion.chosen)
            fewer = [strategy - {choice} for choice in Choice if choice in conversion.chosen]
            strategies += [other for other in fewer if other not in strategies]
    raise refusals[0]


def _converted(conversion: Conversion) -> Conversion:
    roots = [[*event.frame.lineage()][-1] for event in conversion.pipeline.events]
    for frame in dict.fromkeys(roots):
        port(Draft(conversion, frame), [])
    return conversion
