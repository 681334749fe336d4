"""The tests that stand before code."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Jump,
    Position,
    ancestors,
    block_of,
    end,
    last_name,
    literal,
    loops_around,
    parent,
    start,
    statement_of,
)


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


def is_main_test(test: ast.expr) -> bool:
    return ast.unparse(test) == "__name__ == '__main__'"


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
    return bool(block) and (isinstance(block[-1], Jump) or is_exit_call(block[-1]))


def is_exit_call(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and last_name(call.func) in ("exit", "quit", "_exit")
