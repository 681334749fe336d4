"""Code that runs once however often its surroundings do, and the tests that stand before code."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tfhoist.analysis.scopes import Scope, scope_of
from tfhoist.analysis.tree import (
    Jump,
    Loop,
    ancestors,
    block_of,
    dotted,
    is_load,
    is_within,
    iterations,
    last_name,
    literal,
    loops_around,
    names_in,
    parent,
    receiver,
    start,
)

_CACHING = re.compile(r"cache|memo|lazy|once|define_scope", re.IGNORECASE)
_STORING = ("append", "add", "update", "setdefault", "extend", "insert")


def is_cached(function: Scope) -> bool:
    return any(map(_CACHING.search, function.decorator_names))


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
            yield from (earlier.test for earlier in _earlier_exits(child))


def _earlier_exits(statement: ast.stmt) -> Iterator[ast.If | ast.Assert]:
    for earlier in block_of(statement):
        if earlier is statement:
            return
        if isinstance(earlier, ast.Assert) or (
            isinstance(earlier, ast.If) and (_leaves(earlier.body) or _leaves(earlier.orelse))
        ):
            yield earlier


def _leaves(block: list[ast.stmt]) -> bool:
    return bool(block) and (isinstance(block[-1], Jump) or _is_exit_call(block[-1]))


def _is_exit_call(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and last_name(call.func) in ("exit", "quit", "_exit")


def is_built_once(node: ast.AST, stop: ast.AST | None = None) -> bool:
    """Whether a guard inside `stop` lets the node run only until its result is kept."""
    for child, above in ancestors(node, stop):
        if isinstance(above, ast.If) and child is not above.test:
            branch = above.body if child in above.body else above.orelse
            if _closes_guard(above.test, branch):
                return True
        elif isinstance(above, ast.ExceptHandler) and above.type:
            is_miss = re.search(r"(Key|Attribute|Name|Index)Error", ast.unparse(above.type))
            if is_miss and _stored_in(above.body):
                return True
        elif isinstance(above, ast.BoolOp | ast.IfExp) and isinstance(parent(above), ast.Assign):
            test = above.values[0] if isinstance(above, ast.BoolOp) else above.test
            if child is not test and _closes_guard(test, [parent(above)]):
                return True
        if isinstance(child, ast.stmt):
            block = block_of(child)
            for earlier in _earlier_exits(child):
                if _closes_guard(earlier.test, block[block.index(earlier) + 1 :]):
                    return True
    return False


def _closes_guard(test: ast.expr, branch: list[ast.stmt] | list[ast.AST]) -> bool:
    """Whether the branch sets what the test found missing."""
    subjects = set(_subjects(test))
    stored = _stored_in(branch) if subjects else {}
    for subject in subjects & stored.keys():
        if not subject.isidentifier() or any(not name.isidentifier() for name in stored):
            return True
        # A flag that the loop sets elsewhere too, such as `done`, opens the guard again.
        loops = loops_around(test)
        bindings = scope_of(test).body.bindings.get(subject, ())
        if not loops or not any(
            is_within(binding, loops[0]) and not is_within(binding, parent(test))
            for binding in bindings
        ):
            return True
    return False


def _subjects(test: ast.expr) -> Iterator[str]:
    match test:
        case ast.BoolOp():
            for part in test.values:
                yield from _subjects(part)
        case ast.UnaryOp(op=ast.Not()):
            yield from _subjects(test.operand)
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            yield from (f"{subject}[]" for subject in _subjects(test.comparators[0]))
        case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()]):
            yield from _subjects(test.left)
            yield from _subjects(test.comparators[0])
        case ast.Call(func=ast.Name(id="hasattr" | "getattr"), args=[owner, name, *_]):
            yield _attribute(owner, name)
        case ast.Call(func=ast.Name(id="len"), args=[inner]) | ast.Subscript(value=inner):
            yield from (f"{subject}[]" for subject in _subjects(inner))
        case ast.Call(func=ast.Attribute(attr="get" | "has_key" | "keys", value=inner)):
            yield from (dotted(inner) or "", f"{dotted(inner)}[]")
        case ast.Name() | ast.Attribute():
            yield from (dotted(test) or "", f"{dotted(test)}[]")


def _attribute(owner: ast.expr, name: ast.expr) -> str:
    return f"{dotted(owner)}.{literal(name) if isinstance(name, ast.Constant) else '*'}"


def _stored_in(block: list[ast.stmt] | list[ast.AST]) -> dict[str, ast.AST]:
    stored: dict[str, ast.AST] = {}
    for node in (node for statement in block for node in ast.walk(statement)):
        if isinstance(node, ast.Name | ast.Attribute) and not is_load(node):
            stored[dotted(node) or ""] = node
        elif isinstance(node, ast.Subscript) and not is_load(node):
            stored[f"{dotted(node.value)}[]"] = node
        elif isinstance(node, ast.Call):
            name, owner = last_name(node.func), receiver(node)
            if owner and name in _STORING:
                stored[f"{dotted(owner)}[]"] = node
            elif name == "setattr" and len(node.args) == 3:
                stored[_attribute(*node.args[:2])] = node
    stored.pop("", None)
    return stored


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
            and re.search(r"range|count|enumerate|tqdm", last_name(source.func))
            and node.id == last_name(getattr(target, "elts", [target])[0])
            for target, source in iterations(loop)
        )
    inside = [b for b in scope_of(node).body.bindings.get(node.id, ()) if is_within(b, loop)]
    return bool(inside) and all(isinstance(parent(b), ast.AugAssign) for b in inside)
