"""Whether a merge that is run still finds a summary once the queues' own are gone."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis import limits
from tfhoist.analysis.pipelines.api_calls import calls_in, tensorflow_calls, tensorflow_name
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    Position,
    argument,
    call_taking,
    end,
    last_name,
    literal,
    parent,
    start,
)
from tfhoist.catalog import queues
from tfhoist.catalog.model import Effect
from tfhoist.planning.legality.all_uses import all_uses
from tfhoist.planning.queues.guards import Guards, always_one_of, guards_of


def may_merge_nothing(program: Program, home: Module) -> bool:
    return any(
        _is_used(program, merge)
        and not _has_summary(program, scope_of(merge), start(merge), merge, 0)
        for merge in _merges(program, home)
    )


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
    program: Program, scope: Scope, limit: Position, seen: ast.AST, depth: int
) -> bool:
    """Whether a scope has surely made a summary by a place, given that `seen` is reached."""
    conditional: list[Guards] = []
    for call in calls_in(scope):
        guards = guards_of(call, seen) if end(call) <= limit else None
        if guards is not None and _makes_summary(program, call, seen, depth):
            if not guards:
                return True
            conditional.append(guards)
    return always_one_of(conditional)


def _makes_summary(program: Program, call: ast.Call, seen: ast.AST, depth: int) -> bool:
    symbol = program.symbols.of(call)
    if symbol and symbol.effect is Effect.SUMMARY:
        return not argument(call, None, "collections")
    if depth >= limits.SUMMARY_CALLS:
        return False
    functions = [callee.function for callee in program.calls.callees(call)]
    return bool(functions) and all(
        _has_summary(program, function, _first_exit(function), seen, depth + 1)
        for function in functions
    )


def _first_exit(function: Scope) -> Position:
    returns = [end(jump) for jump in function.body.exits if isinstance(jump, ast.Return)]
    return min(returns, default=end(function.node))
