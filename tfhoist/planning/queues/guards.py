"""Whether at least one of several calls has run, whichever way their branches went.

if training or not loads_data:      With `loads_data` only ever True or False,
    build("train")                  one of the two has run.
if loads_data:
    build("validation")
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from itertools import product

from tfhoist.analysis import limits
from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import Comprehension, ancestors, assigned_value, start

Guards = list[tuple[ast.expr, bool]]
"""Tests, each with the outcome that leads to a call."""
_Unknown = ast.expr | str

_OPTIONAL = ast.If | ast.For | ast.While | ast.Try | ast.IfExp | ast.BoolOp | Comprehension


def guards_of(
    call: ast.Call, later: ast.AST, has_a_pass: Callable[[ast.For], bool] | None = None
) -> Guards | None:
    """The tests that decide on a call, given that a later node runs. None if more decides."""
    shared = [(above, _side(above, child)) for child, above in ancestors(later)]
    guards: Guards = []
    for child, above in ancestors(call):
        if not isinstance(above, _OPTIONAL):
            continue
        if not isinstance(child, ast.stmt):
            return None
        if (above, _side(above, child)) in shared:
            continue
        if isinstance(above, ast.For) and has_a_pass and _side(above, child):
            jumps = [n for n in ast.walk(above) if isinstance(n, ast.Break | ast.Continue)]
            if not jumps and has_a_pass(above):
                continue
        if not isinstance(above, ast.If):
            return None
        guards.append((above.test, _side(above, child)))
    return guards


def always_one_of(calls: list[Guards]) -> bool:
    """The calls are in one scope."""
    unknowns = {each for guards in calls for test, _ in guards for each in _unknowns(test)}
    if len(unknowns) > limits.SUMMARY_CONDITIONS:
        return False
    for outcomes in product((False, True), repeat=len(unknowns)):
        case = dict(zip(unknowns, outcomes, strict=True))
        if not any(all(_holds(test, case) == side for test, side in guards) for guards in calls):
            return False
    return True


def _side(statement: ast.AST, child: ast.AST) -> bool:
    body = getattr(statement, "body", None)
    return isinstance(body, list) and child in body


def _unknowns(test: ast.expr) -> Iterator[_Unknown]:
    match test:
        case ast.BoolOp(values=parts):
            for part in parts:
                yield from _unknowns(part)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield from _unknowns(operand)
        case _:
            yield _unknown(test)


def _holds(test: ast.expr, case: dict[_Unknown, bool]) -> bool:
    match test:
        case ast.BoolOp(op=ast.And(), values=parts):
            return all(_holds(part, case) for part in parts)
        case ast.BoolOp(values=parts):
            return any(_holds(part, case) for part in parts)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return not _holds(operand, case)
    return case[_unknown(test)]


def _unknown(test: ast.expr) -> _Unknown:
    """Tests agree only if they read a local variable that was last given a constant above them."""
    scope = scope_of(test)
    if not isinstance(test, ast.Name) or scope.outer is None:
        return test
    bindings = all_bindings(scope, test.id)
    is_settled = scope.owner_of(test.id) is scope and all(
        scope_of(binding) is scope
        and start(binding) < start(test)
        and isinstance(assigned_value(binding), ast.Constant)
        for binding in bindings
    )
    return test.id if is_settled else test
