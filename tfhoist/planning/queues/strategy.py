"""Try the ways of converting a pipeline, the best first."""

from __future__ import annotations

from tfhoist.analysis.pipelines.recovery import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.planning.queues.conversion import Choice, Conversion, Names
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.initializers import choose_initialization
from tfhoist.planning.queues.plan import QueuePlan
from tfhoist.planning.queues.porter import port
from tfhoist.planning.refusals import Refusal


def plan_conversion(
    program: Program, pipeline: Pipeline, names: Names, editable: frozenset[Module]
) -> QueuePlan:
    """Where a choice of the strategy leads to a refusal, do without it."""
    refusals, strategies = [], [frozenset(Choice)]
    for strategy in strategies:
        conversion = Conversion(program, pipeline, names, strategy)
        try:
            _converted(conversion)
            if captured := conversion.captured_state():
                again = Conversion(program, pipeline, names, strategy)
                again.initialization = choose_initialization(program, pipeline, captured, editable)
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
