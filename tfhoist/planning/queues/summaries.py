"""Whether a merge that is run still finds a summary once the queues' own are gone."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis import limits
from tfhoist.analysis.pipelines.api_calls import calls_in, tensorflow_calls, tensorflow_name
from tfhoist.analysis.pipelines.model import Event, Step, Take, What
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.pipelines.walker import Walker
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Module, Scope, code_of, scope_of
from tfhoist.analysis.syntax.tree import (
    Position,
    argument,
    call_taking,
    end,
    has_unpacking,
    last_name,
    literal,
    parent,
    start,
)
from tfhoist.analysis.values.value import Call
from tfhoist.catalog import queues
from tfhoist.catalog.model import Effect
from tfhoist.planning.legality.all_uses import all_uses
from tfhoist.planning.queues.guards import Guards, always_one_of, guards_of


def may_merge_nothing(program: Program, home: Module) -> bool:
    return any(
        _is_used(program, merge)
        and not _has_summary(program, scope_of(merge), start(merge), merge, ())
        for merge in _merges(program, home)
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
    gathering = ("merge_all", "merge_all_summaries", "get_collection", "get_collection_ref")
    for call in tensorflow_calls(program, home, gathering):
        key = argument(call, 0, "key")
        if key is None or _may_be_default_key(key):
            yield call
    makers = all_uses(program, tensorflow_calls(program, home, ["Supervisor", "Scaffold"]))
    for maker in makers:
        if isinstance(read := parent(maker), ast.Attribute) and read.attr == "summary_op":
            yield read


def _may_be_default_key(key: ast.expr) -> bool:
    return literal(key) == "summaries" or last_name(key) == "SUMMARIES"


def _is_used(program: Program, merge: ast.expr) -> bool:
    """Whether it goes anywhere but into variables, or to a session that accepts None."""
    for node in all_uses(program, [merge]):
        taker = call_taking(node)
        if taker and tensorflow_name(program, taker) in queues.MANAGED_SESSIONS:
            continue
        if not isinstance(parent(node), ast.Assign | ast.Expr):
            return True
    return False


def _has_summary(
    program: Program, scope: Scope, limit: Position, seen: ast.AST, stack: tuple[Call, ...]
) -> bool:
    """Whether a scope has surely made a summary by a place, given that `seen` is reached."""
    conditional: list[Guards] = []
    for call in calls_in(scope):
        guards = guards_of(call, seen) if end(call) <= limit else None
        if guards is not None and _makes_summary(program, call, seen, stack):
            if not guards:
                return True
            conditional.append(guards)
    return always_one_of(conditional)


def _makes_summary(
    program: Program, call: ast.Call, seen: ast.AST, stack: tuple[Call, ...]
) -> bool:
    symbol = program.symbols.of(call)
    if symbol and symbol.effect is Effect.SUMMARY:
        return _has_default_key(argument(call, None, "collections"), stack)
    if len(stack) >= limits.SUMMARY_CALLS:
        return False
    callees = program.calls.callees(call)
    return bool(callees) and all(
        _has_summary(program, callee.function, _first_exit(callee.function), seen, (*stack, callee))
        for callee in callees
    )


def _has_default_key(collections: ast.expr | None, stack: tuple[Call, ...]) -> bool:
    if collections is None:
        return True
    given = _passed(collections, stack)
    keys = given.elts if isinstance(given, ast.List | ast.Tuple) else []
    is_none = isinstance(given, ast.Constant) and given.value is None
    return is_none or any(_may_be_default_key(_passed(key, stack)) for key in keys)


def _passed(node: ast.expr, stack: tuple[Call, ...]) -> ast.expr:
    """What these calls give a parameter, or else its default. Other code stays as it is."""
    for call in reversed(stack):
        parameter, site = sole_binding(node), call.site
        if not isinstance(parameter, ast.arg) or scope_of(parameter) is not call.function:
            continue
        if isinstance(site, ast.Call) and not has_unpacking(site) and not call.partial:
            node = call.argument_for(parameter) or call.function.defaults.get(parameter) or node
    return node


def _first_exit(function: Scope) -> Position:
    returns = [end(jump) for jump in function.body.exits if isinstance(jump, ast.Return)]
    return min(returns, default=end(function.node))
