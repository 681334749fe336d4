"""Whether a list from `get_collection` may be merged while it is empty, which raises.

summaries = set(tf.get_collection(tf.GraphKeys.SUMMARIES))
summaries.add(tf.summary.scalar("loss", loss))
tf.summary.merge(list(summaries))                    It may not: something was added.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import calls_in, tensorflow_name
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    assigned_value,
    call_taking,
    dominates,
    end,
    last_name,
    method_called_on,
    parent,
    receiver,
    start,
    statement_of,
)
from tfhoist.catalog import queues
from tfhoist.planning.queues.made_summaries import MadeSummaries, is_default_key

_COPIES = ("list", "set", "tuple", "copy")
_ADDS_ONE = ("append", "add")
_ADDS_MANY = ("extend", "update")


def may_merge_empty_list(made: MadeSummaries, gathering: ast.Call) -> bool:
    """Any use that is not understood counts as a merge."""
    whole = _with_copies(gathering)
    match parent(whole):
        case ast.Assign([ast.Name() as held]):
            reads = made.program.calls.uses(held)
            return not all(_is_harmless(made, read) for read in reads)
    return not _joins_a_filled_list(made, whole)


def _with_copies(node: ast.AST) -> ast.AST:
    taker = call_taking(node)
    is_copy = taker and last_name(taker.func) in _COPIES and taker.args == [node]
    return _with_copies(taker) if taker and is_copy else node


def _is_harmless(made: MadeSummaries, read: ast.AST) -> bool:
    if _is_added_to(read) or _is_filled(made, read):
        return True
    return _joins_a_filled_list(made, _with_copies(read))


def _is_added_to(read: ast.AST) -> bool:
    call = method_called_on(read)
    return call is not None and last_name(call.func) in (*_ADDS_ONE, *_ADDS_MANY)


def _joins_a_filled_list(made: MadeSummaries, node: ast.AST) -> bool:
    above, taker = parent(node), call_taking(node)
    if isinstance(above, ast.AugAssign) and _is_growth(above.target):
        return _is_filled(made, above.target)
    owner = receiver(taker) if taker and last_name(taker.func) in _ADDS_MANY else None
    return owner is not None and _is_filled(made, owner)


def _is_growth(binding: ast.AST) -> bool:
    above = parent(binding)
    return isinstance(above, ast.AugAssign) and isinstance(above.op, ast.Add | ast.BitOr)


def _is_filled(made: MadeSummaries, use: ast.AST) -> bool:
    """Whether a variable of this scope, which only ever grows, has an item by now."""
    scope = scope_of(use)
    if not isinstance(use, ast.Name) or scope.owner_of(use.id) is not scope:
        return False
    bindings = [b for b in all_bindings(scope, use.id) if not _is_growth(b)]
    loads = all_loads(scope, use.id)
    may_shrink = any(
        isinstance(parent(load), ast.Attribute | ast.Subscript) and not _is_added_to(load)
        for load in loads
    )
    if may_shrink or not bindings or any(scope_of(binding) is not scope for binding in bindings):
        return False
    return all(_has_items(made, assigned_value(binding)) for binding in bindings) or any(
        last_name(call.func) in _ADDS_ONE
        and receiver(call) in loads
        and isinstance(parent(call), ast.Expr)
        and dominates(statement_of(call), use)
        and all(end(binding) < start(call) for binding in bindings)
        for call in calls_in(scope)
    )


def _has_items(made: MadeSummaries, value: ast.expr | None) -> bool:
    match value:
        case ast.Call(function, [copied], []) if last_name(function) in _COPIES:
            return _has_items(made, copied)
        case ast.Call() if tensorflow_name(made.program, value) in queues.GATHERS_A_LIST:
            key = argument(value, 0, "key")
            return key is not None and is_default_key(key) and made.has_one_at(value)
    return False
