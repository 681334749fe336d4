"""Whether a merge that is run still finds a summary once the queues' own are gone."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.components import reachable
from tfhoist.analysis.pipelines.api_calls import tensorflow_calls, tensorflow_name
from tfhoist.analysis.pipelines.model import Event, Step, Take, What
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.pipelines.walker import Walker
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, code_of, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    argument,
    call_taking,
    dotted,
    has_unpacking,
    is_load,
    last_name,
    parent,
    same_code,
)
from tfhoist.catalog import queues
from tfhoist.planning.legality.all_uses import all_uses
from tfhoist.planning.queues.made_summaries import MadeSummaries, is_default_key
from tfhoist.planning.queues.summary_lists import may_merge_empty_list


def may_merge_nothing(program: Program, pipeline: Pipeline, home: Module) -> bool:
    made = MadeSummaries(program, {event.node for event in pipeline.events})
    return any(
        _may_fail(made, merge) and not made.has_one_at(merge) for merge in _merges(program, home)
    )


def has_own_summary(program: Program, pipeline: Pipeline) -> bool:
    """Whether each function that takes the batches goes straight on to make a summary."""
    merging = {scope_of(merge) for merge in _merges(program, pipeline.home)}
    ends = [take for take in pipeline.takes if not take.puts]
    events = pipeline.walker.events
    return all(
        take.frame.scope not in merging and _summarizes(take, events[events.index(take) + 1 :])
        for take in ends
    )


def _summarizes(take: Take, later: list[Event]) -> bool:
    for event in later:
        if event.frame is not take.frame or event.what in (What.SKIPPED_CALL, What.UNSEEN_CALL):
            return False
        if event.what is What.SUMMARY and _is_plain_summary(event.node):
            conditions = [branch for branch in event.step.path if branch not in take.step.path]
            if all(_is_taken(step, side) for step, side in conditions):
                return True
    return False


def _is_plain_summary(call: ast.AST) -> bool:
    """Whether it surely goes into the default collection."""
    if not isinstance(call, ast.Call) or has_unpacking(call) or call.args[2:]:
        return False
    is_known = last_name(call.func) in ("scalar", "histogram", "image")
    return is_known and not argument(call, None, "collections") and "contrib" not in code_of(call)


def _is_taken(step: Step, side: bool) -> bool:
    test = Walker.test_of(step)
    return test is not None and test.constant is side


def _merges(program: Program, home: Module) -> Iterator[ast.expr]:
    """What gathers the default collection of summaries."""
    gathering = ("merge_all", "merge_all_summaries", *queues.GATHERS_A_LIST)
    for call in tensorflow_calls(program, home, gathering):
        key = argument(call, 0, "key")
        if key is None or is_default_key(key):
            yield call
    makers = all_uses(program, tensorflow_calls(program, home, ["Supervisor", "Scaffold"]))
    for maker in makers:
        if isinstance(read := parent(maker), ast.Attribute) and read.attr == "summary_op":
            yield read


def _may_fail(made: MadeSummaries, merge: ast.expr) -> bool:
    """Whether the program would raise if the collection were empty here."""
    program = made.program
    if isinstance(merge, ast.Call) and tensorflow_name(program, merge) in queues.GATHERS_A_LIST:
        return may_merge_empty_list(made, merge)
    carriers = all_uses(program, [merge])

    def unchecked(node: ast.AST) -> list[ast.AST]:
        return [n for n in program.calls.handed_to(node) if n in carriers and not _is_checked(n)]

    sources: list[ast.AST] = [merge]
    return not all(_accepts_none(program, node) for node in reachable(sources, unchecked))


def _accepts_none(program: Program, use: ast.AST) -> bool:
    """Whether it only goes into a variable, a test for None, or a session that does without."""
    if taker := call_taking(use):
        is_trainer = program.symbols.name(taker).endswith(queues.MANAGED_TRAINING)
        return is_trainer or tensorflow_name(program, taker) in queues.MANAGED_SESSIONS
    return isinstance(parent(use), ast.Assign | ast.Expr) or bool(_none_test(parent(use)))


def _none_test(test: ast.AST) -> tuple[ast.expr, bool] | None:
    """The `x` of `x is None` or `x is not None`, and the outcome if it is not None."""
    match test:
        case ast.Compare(tested, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            return tested, isinstance(operator, ast.IsNot)
    return None


def _is_checked(use: ast.AST) -> bool:
    """Whether a variable or an attribute is read only once a test has shown that it is not None."""
    for child, above in ancestors(use, scope_of(use).node):
        if not isinstance(above, ast.If | ast.IfExp) or child is above.test:
            continue
        holds = child in above.body if isinstance(above, ast.If) else child is above.body
        tests = [above.test]
        if holds and isinstance(above.test, ast.BoolOp) and isinstance(above.test.op, ast.And):
            tests = above.test.values
        for tested, outcome in filter(None, map(_none_test, tests)):
            stores = [n for n in ast.walk(above) if dotted(n) == dotted(use) and not is_load(n)]
            if outcome == holds and dotted(use) and same_code(tested, use) and not stores:
                return True
    return False
