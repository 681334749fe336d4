"""The tests that stand before code, and code that only one pass of a loop reaches."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tfhoist.analysis.syntax.reaching import reaching, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Jump,
    Loop,
    Position,
    ancestors,
    block_of,
    end,
    is_within,
    iterations,
    last_name,
    literal,
    loops_around,
    names_in,
    parent,
    start,
    statement_of,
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


class Branch(NamedTuple):
    """The code that is reached only if a test comes out one way."""

    test: ast.expr
    outcome: bool
    first: Position
    last: Position
    lasts_until_exit: bool = False
    """The other outcome ends the loop, as in `if done: break`."""

    def holds(self, node: ast.AST) -> bool:
        return self.first <= start(node) <= self.last

    def is_followed_by(self, node: ast.AST) -> bool:
        """Whether the node's statement comes later in the block that holds the test."""
        if isinstance(node, ast.arg) or start(node) < self.last:
            return False
        return block_of(statement_of(node)) is block_of(statement_of(self.test))


def branches_around(node: ast.AST, stop: ast.AST | None) -> Iterator[Branch]:
    """The branches, inside `stop`, that hold the node."""
    for child, above in ancestors(node, stop):
        if isinstance(above, ast.If) and child is not above.test:
            block = block_of(child)
            yield Branch(above.test, block is above.body, start(block[0]), end(block[-1]))
        elif isinstance(above, ast.BoolOp | ast.IfExp) and isinstance(parent(above), ast.Assign):
            if isinstance(above, ast.BoolOp):
                test, outcome = above.values[0], isinstance(above.op, ast.And)
            else:
                test, outcome = above.test, child is above.body
            if child is not test:
                yield Branch(test, outcome, start(parent(above)), end(above))
        if isinstance(child, ast.stmt):
            for earlier in earlier_exits(child):
                yield _after_exit(earlier, end(block_of(child)[-1]))


def _after_exit(statement: ast.If | ast.Assert, last: Position) -> Branch:
    if isinstance(statement, ast.Assert):
        return Branch(statement.test, True, end(statement), last)
    leaving = statement.body if _leaves(statement.body) else statement.orelse
    ends_loop = not isinstance(leaving[-1], ast.Continue) and bool(loops_around(statement))
    return Branch(statement.test, leaving is statement.orelse, end(statement), last, ends_loop)


def detects_change(test: ast.expr) -> bool:
    """Whether it compares two variables, as `latest != seen` does."""
    return any(
        isinstance(node, ast.Compare)
        and isinstance(node.ops[0], ast.Eq | ast.NotEq)
        and literal(node.comparators[0]) is ...
        for node in ast.walk(test)
    )


def waits_for_change(branch: Branch) -> bool:
    """Whether it is entered only when two variables differ."""
    match branch.test:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as operator]) if detects_change(branch.test):
            return branch.outcome is isinstance(operator, ast.NotEq)
    return False


def default_of(node: ast.expr) -> object:
    """The constant that a parameter has by default, else Ellipsis."""
    binding = sole_binding(node)
    if not isinstance(binding, ast.arg):
        return ...
    return literal(scope_of(binding).defaults.get(binding))


def omitted_before(node: ast.AST) -> tuple[ast.arg, ...]:
    """The parameters that have to be None for the node to be reached."""
    tested = []
    for branch in branches_around(node, None):
        match branch.test, branch.outcome:
            case (ast.Compare(left=name, ops=[ast.Is() | ast.Eq()], comparators=[other]), True) | (
                ast.Compare(left=name, ops=[ast.IsNot()], comparators=[other]),
                False,
            ) if literal(other) is None:
                tested.append(name)
            case (ast.UnaryOp(op=ast.Not(), operand=name), True) | (ast.Name() as name, False):
                tested.append(name)
    for child, above in ancestors(node):
        match above:
            case ast.BoolOp(op=ast.Or(), values=[name, *_]) if child is not name:
                tested.append(name)
    return tuple(dict.fromkeys(filter(None, map(optional_parameter, tested))))


def optional_parameter(node: ast.expr) -> ast.arg | None:
    """The parameter that a name stands for, if its default is None."""
    binding = sole_binding(node)
    return binding if isinstance(binding, ast.arg) and default_of(node) is None else None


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
    for child, above in ancestors(node, loop):
        if isinstance(child, ast.stmt) and _ends_loop(child, loop):
            return True
        is_branch = isinstance(above, ast.If) and child in above.body
        if is_branch and picks_one_pass(above.test, loop):  # type: ignore[attr-defined]
            return True
    return False


def _ends_loop(statement: ast.stmt, loop: Loop) -> bool:
    block = block_of(statement)
    last = block[-1]
    if isinstance(last, ast.Break):
        leaves = loops_around(last)[:1] == [loop]
    else:
        is_retried = any(
            isinstance(above, ast.Try) and child in above.body
            for child, above in ancestors(last, loop)
        )
        leaves = isinstance(last, ast.Return) or (
            not is_retried and (isinstance(last, ast.Raise) or _is_exit_call(last))
        )
    return leaves and not any(
        isinstance(jump, ast.Continue) and start(statement) < start(jump) < start(last)
        for jump in scope_of(statement).body.exits
    )


def picks_one_pass(test: ast.expr, loop: Loop) -> bool:
    match test:
        case ast.BoolOp(op=ast.And()):
            return any(picks_one_pass(part, loop) for part in test.values)
        case ast.BoolOp():
            return all(picks_one_pass(part, loop) for part in test.values)
        case ast.Compare(ops=[ast.Eq()], comparators=[other]):
            sides = [side for side in (test.left, other) if not counts_passes(side, loop)]
            return len(sides) == 1 and not _moves_on(sides[0], statement_of(test))
    return False


def _moves_on(goal: ast.expr, branch: ast.AST) -> bool:
    """`if step == next_decay:`, where the branch sets the next one."""
    names = names_in(goal)
    return any(is_within(b, branch) for name in names for b in reaching(name).bindings)


def counts_passes(node: ast.expr, loop: Loop) -> bool:
    """Whether the expression takes a new value on each pass."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return counts_passes(node.left, loop) and isinstance(node.right, ast.Constant)
    if not isinstance(node, ast.Name):
        return False
    if any(node.id == name.id for target, _ in iterations(loop) for name in names_in(target)):
        return any(
            isinstance(source, ast.Call)
            and conventions.COUNTING_CALL.search(last_name(source.func))
            and node.id == last_name(getattr(target, "elts", [target])[0])
            for target, source in iterations(loop)
        )
    inside = [b for b in scope_of(node).body.bindings.get(node.id, ()) if is_within(b, loop)]
    return bool(inside) and all(isinstance(parent(b), ast.AugAssign) for b in inside)
