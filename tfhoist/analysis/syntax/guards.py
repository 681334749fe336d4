"""The tests that stand before code, and code that only one pass of a loop reaches."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Iterator

from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Jump,
    Loop,
    ancestors,
    block_of,
    is_within,
    iterations,
    last_name,
    literal,
    loops_around,
    names_in,
    parent,
    start,
)
from tfhoist.catalog import conventions


def tests_before(node: ast.AST, stop: ast.AST | None) -> Iterator[ast.expr]:
    """The conditions, inside `stop`, on which reaching the node depends."""
    for child, above in ancestors(node, stop):
        if isinstance(above, ast.If | ast.IfExp | ast.While) and child is not above.test:
            yield above.test
        elif isinstance(above, ast.BoolOp):
            yield from above.values[: above.values.index(child)]  # type: ignore[arg-type]
        elif isinstance(above, ast.Match):
            yield above.subject
        for clause in getattr(above, "generators", ()):
            yield from clause.ifs if child is not clause else ()
        if isinstance(child, ast.stmt):
            yield from (earlier.test for earlier in earlier_exits(child))


def omitted_before(node: ast.AST) -> tuple[ast.arg, ...]:
    """The parameters that have to be None for the node to be reached."""
    found = []
    for child, above in ancestors(node):
        match above:
            case ast.If(test=ast.Compare(left=name, ops=[ast.Is()])) if child in above.body:
                found.append(sole_binding(name))
            case ast.If(test=ast.UnaryOp(op=ast.Not(), operand=name)) if child in above.body:
                found.append(sole_binding(name))
            case ast.BoolOp(op=ast.Or(), values=[name, *_]) if child is not name:
                found.append(sole_binding(name))
    return tuple(b for b in found if isinstance(b, ast.arg) and _defaults_to_none(b))


def _defaults_to_none(parameter: ast.arg) -> bool:
    return literal(scope_of(parameter).defaults.get(parameter)) is None


def earlier_exits(statement: ast.stmt) -> list[ast.If | ast.Assert]:
    block = block_of(statement)
    exits: list[ast.If | ast.Assert] | None = block[0].__dict__.get("exits")
    if exits is None:
        exits = block[0].__dict__["exits"] = [
            other
            for other in block
            if isinstance(other, ast.Assert)
            or (isinstance(other, ast.If) and (_leaves(other.body) or _leaves(other.orelse)))
        ]
    return exits[: bisect_left(exits, start(statement), key=start)]


def _leaves(block: list[ast.stmt]) -> bool:
    return bool(block) and (isinstance(block[-1], Jump) or _is_exit_call(block[-1]))


def _is_exit_call(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and last_name(call.func) in ("exit", "quit", "_exit")


def runs_once_in(node: ast.AST, loop: Loop) -> bool:
    """Whether at most one pass of the loop reaches the node."""
    counters = {name.id for target, _ in iterations(loop) for name in names_in(target)}
    for child, above in ancestors(node, loop):
        if isinstance(child, ast.stmt) and _ends_loop(child, loop):
            return True
        is_branch = isinstance(above, ast.If) and child in above.body
        if is_branch and _picks_one_pass(above.test, loop, counters):  # type: ignore[attr-defined]
            return True
    return False


def _ends_loop(statement: ast.stmt, loop: Loop) -> bool:
    block = block_of(statement)
    last = block[-1]
    if isinstance(last, ast.Break):
        leaves = loops_around(last)[:1] == [loop]
    else:
        is_retried = any(isinstance(above, ast.Try) for _, above in ancestors(last, loop))
        leaves = isinstance(last, ast.Return) or (
            not is_retried and (isinstance(last, ast.Raise) or _is_exit_call(last))
        )
    return leaves and not any(
        isinstance(jump, ast.Continue) and start(statement) < start(jump) < start(last)
        for jump in scope_of(statement).body.exits
    )


def _picks_one_pass(test: ast.expr, loop: Loop, counters: set[str]) -> bool:
    match test:
        case ast.BoolOp(op=ast.And()):
            return any(_picks_one_pass(part, loop, counters) for part in test.values)
        case ast.BoolOp():
            return all(_picks_one_pass(part, loop, counters) for part in test.values)
        case ast.Compare(ops=[ast.Eq()], comparators=[other]):
            sides = [side for side in (test.left, other) if _counts(side, loop, counters)]
            return len(sides) == 1
    return False


def _counts(node: ast.expr, loop: Loop, counters: set[str]) -> bool:
    """Whether the expression takes a new value on each pass."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return _counts(node.left, loop, counters) and isinstance(node.right, ast.Constant)
    if not isinstance(node, ast.Name):
        return False
    if node.id in counters:
        return any(
            isinstance(source, ast.Call)
            and conventions.COUNTING_CALL.search(last_name(source.func))
            and node.id == last_name(getattr(target, "elts", [target])[0])
            for target, source in iterations(loop)
        )
    inside = [b for b in scope_of(node).body.bindings.get(node.id, ()) if is_within(b, loop)]
    return bool(inside) and all(isinstance(parent(b), ast.AugAssign) for b in inside)
