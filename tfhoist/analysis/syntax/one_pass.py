"""Code that at most one pass of a loop reaches.

for step in range(steps):
    if step == 0: ...             # and `not step`, or the `else` of `step > 0`
    if step + 1 >= steps: ...
    if loss < 1:
        ...
        break
"""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.guards import branches_around, is_exit_call
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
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
    same_code,
    start,
    statement_of,
)
from tfhoist.catalog import conventions

_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.NotEq: ast.Eq,
    ast.IsNot: ast.Is,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Lt: ast.GtE,
}


def runs_once_in(node: ast.AST, loop: Loop) -> bool:
    statements = (child for child, _ in ancestors(node, loop) if isinstance(child, ast.stmt))
    if any(_ends_loop(each, loop) or _lowers_flag(each, loop) for each in statements):
        return True
    return any(picks_one_pass(b.test, b.outcome, loop) for b in branches_around(node, loop))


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
            not is_retried and (isinstance(last, ast.Raise) or is_exit_call(last))
        )
    return leaves and not any(
        isinstance(jump, ast.Continue) and start(statement) < start(jump) < start(last)
        for jump in scope_of(statement).body.exits
    )


def _lowers_flag(statement: ast.stmt, loop: Loop) -> bool:
    """`running = False` beside it, in `while running:`."""
    match loop:
        case ast.While(test=ast.Name() as flag):
            ending = False
        case ast.While(test=ast.UnaryOp(op=ast.Not(), operand=ast.Name() as flag)):
            ending = True
        case _:
            return False
    inside = [b for b in scope_of(loop).body.bindings.get(flag.id, ()) if is_within(b, loop)]
    last = parent(max(inside, key=start)) if inside else None
    is_beside = last in block_of(statement) and isinstance(last, ast.Assign)
    return is_beside and literal(getattr(last, "value", None)) is ending


def picks_one_pass(test: ast.expr, outcome: bool, loop: Loop) -> bool:
    """Whether the test comes out this way on one pass at most."""
    match test:
        case ast.UnaryOp(op=ast.Not()):
            return picks_one_pass(test.operand, not outcome, loop)
        case ast.BoolOp():
            parts = (picks_one_pass(part, outcome, loop) for part in test.values)
            return any(parts) if outcome is isinstance(test.op, ast.And) else all(parts)
        case ast.Compare(ops=[operator]):
            relation = type(operator) if outcome else _OPPOSITES.get(type(operator))
            return _holds_once(test, relation, loop)
    return not outcome and counts_passes(test, loop)


def _holds_once(test: ast.Compare, relation: type[ast.cmpop] | None, loop: Loop) -> bool:
    left, right = test.left, test.comparators[0]
    if relation in (ast.Eq, ast.Is):
        sides = [side for side in (left, right) if not counts_passes(side, loop)]
        return len(sides) == 1 and not _moves_on(sides[0], statement_of(test))
    if not counts_passes(left, loop):
        return False
    if relation is ast.GtE:
        return _is_last_pass(left, right, loop)
    is_first = (relation, literal(right)) in ((ast.Lt, 1), (ast.LtE, 0))
    return is_first and isinstance(left, ast.Name)


def _is_last_pass(counter: ast.expr, bound: ast.expr, loop: Loop) -> bool:
    """`step + 1 >= steps` or `step >= steps - 1`, in `for step in range(steps)`."""
    match counter, bound:
        case (ast.BinOp(ast.Name(), ast.Add(), ast.Constant(1)), limit) | (
            ast.Name(),
            ast.BinOp(limit, ast.Sub(), ast.Constant(1)),
        ):
            ends = (end for _, over in iterations(loop) for end in getattr(over, "args", ())[-1:])
            return any(same_code(limit, end) for end in ends)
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
