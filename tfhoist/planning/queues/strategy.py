"""Try the ways of converting a pipeline, the best first."""

from __future__ import annotations

from tfhoist.analysis.pipelines.api_calls import api_spellings
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.planning.queues.arranging import unpack_batches
from tfhoist.planning.queues.conversion import Choice, Conversion
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.early_shuffles import shuffle_records_first
from tfhoist.planning.queues.final_checks import check_whole
from tfhoist.planning.queues.handed_rows import note_row_helpers
from tfhoist.planning.queues.initializers import (
    Initialization,
    InitializedBy,
    choose_initialization,
)
from tfhoist.planning.queues.legality import check_convertible
from tfhoist.planning.queues.long_lists import may_hold_a_data_set, producers_of_long_lists
from tfhoist.planning.queues.plan import QueuePlan
from tfhoist.planning.queues.riders import carrying
from tfhoist.planning.queues.settings import idle_settings
from tfhoist.planning.queues.shortening import join_chunks, shorten_chains
from tfhoist.planning.queues.stale_names import misnamed, roles
from tfhoist.planning.queues.statements import port
from tfhoist.planning.queues.tested_helpers import read_in_test
from tfhoist.planning.queues.unused_parameters import drop_unused_parameters
from tfhoist.planning.queues.wording import function_at
from tfhoist.planning.refusals import Refusal


def plan_conversion(
    program: Program, pipeline: Pipeline, near: list[Pipeline], editable: frozenset[Module]
) -> QueuePlan:
    """The queues that a unit test makes are converted too if they can be, and otherwise stay."""
    pipeline = carrying(program, pipeline, near) or pipeline
    try:
        check_convertible(program, pipeline, near)
        return _best_plan(program, pipeline, editable)
    except Refusal:
        if not (rest := pipeline.without_tests()):
            raise
    check_convertible(program, rest, near)
    return _best_plan(program, rest, editable)


def _best_plan(program: Program, pipeline: Pipeline, editable: frozenset[Module]) -> QueuePlan:
    """Where a choice of the strategy leads to a refusal, do without it."""
    refusals, strategies = [], [frozenset(Choice)]
    for strategy in strategies:
        conversion = Conversion(program, pipeline, strategy, Initialization())
        try:
            _port_all(conversion)
            if captured := conversion.captured_state() or producers_of_long_lists(pipeline):
                initialization = choose_initialization(program, pipeline, captured, editable)
                conversion = Conversion(program, pipeline, strategy, initialization)
                _port_all(conversion)
            elif may_hold_a_data_set(pipeline):
                conversion = _without_a_copy(conversion, editable) or conversion
            check_whole(conversion)
            return _finished(conversion, editable)
        except Refusal as refusal:
            # What only stands in the way of a faster form is not worth telling.
            if Choice.PARSE_BATCHES not in conversion.chosen:
                refusals.append(refusal)
            fewer = [strategy - {choice} for choice in Choice if choice in conversion.chosen]
            strategies += [other for other in fewer if other not in strategies]
    raise refusals[0]


def _without_a_copy(one_shot: Conversion, editable: frozenset[Module]) -> Conversion | None:
    """An initializable iterator holds arrays just once. That is worth one more line, if the
    session runs the table initializers or can name the iterator."""
    program, pipeline = one_shot.program, one_shot.pipeline
    try:
        initialization = choose_initialization(program, pipeline, pipeline.heads, editable)
        conversion = Conversion(program, pipeline, one_shot.strategy, initialization)
        _port_all(conversion)
    except Refusal:
        return None
    is_plain = initialization.by is not InitializedBy.RUNNERS
    return conversion if is_plain and not conversion.collects_initializers else None


def _port_all(conversion: Conversion) -> None:
    roots = [[*event.frame.lineage()][-1] for event in conversion.pipeline.events]
    for frame in dict.fromkeys(roots):
        port(Draft(conversion, frame), [])
    for take in conversion.pipeline.test_reads:
        read_in_test(conversion, take)


def _finished(conversion: Conversion, editable: frozenset[Module]) -> QueuePlan:
    plan, program = conversion.plan(), conversion.program
    changed = [scope for scope, changes in plan.changes.items() if changes]
    for scope in (*changed, *sorted(plan.dissolved, key=function_at)):
        if scope.module not in editable:
            raise Refusal(
                "file-not-given",
                f"the fix has to change {function_at(scope)} too. Give tfhoist that file as well",
            )
    plan.around, plan.editable = program.project.companions(conversion.home), editable
    plan.spellings = api_spellings(program, conversion.home)
    plan.misnamed, plan.idle_settings = misnamed(conversion), idle_settings(conversion)
    plan.roles = roles(conversion)
    drop_unused_parameters(program, plan)
    note_row_helpers(conversion, plan)
    join_chunks(plan)
    shuffle_records_first(conversion, plan)
    shorten_chains(plan)
    unpack_batches(plan)
    return plan
