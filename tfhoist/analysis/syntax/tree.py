"""Ways to move about a syntax tree whose nodes know their parent."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TypeAlias

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
LoopStatement: TypeAlias = ast.For | ast.AsyncFor | ast.While
Loop: TypeAlias = LoopStatement | Comprehension
Display: TypeAlias = ast.List | ast.Tuple | ast.Set | ast.Dict
Jump: TypeAlias = ast.Break | ast.Continue | ast.Return | ast.Raise
Position: TypeAlias = tuple[int, int]

OPENS_SCOPE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.Module)


def parent(node: ast.AST) -> ast.AST:
    found: ast.AST = node.__dict__["parent"]
    return found


def ancestors(node: ast.AST, stop: ast.AST | None = None) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each (child, parent) on the way up, ending with `stop` or the node's scope."""
    home = node.__dict__["scope"].node
    while node is not stop and node is not home:
        above = parent(node)
        yield node, above
        node = above


def is_within(node: ast.AST, outer: ast.AST) -> bool:
    """Whether `node` is `outer` or lies inside it, nested functions included."""
    current: ast.AST | None = node
    while current is not None and current is not outer:
        current = current.__dict__.get("parent")
    return current is outer


def statement_of(node: ast.AST) -> ast.stmt:
    while not isinstance(node, ast.stmt):
        node = parent(node)
    return node


def top_statement(node: ast.AST) -> ast.stmt:
    """The statement of the module itself that holds the node."""
    while not isinstance(parent(node), ast.Module):
        node = parent(node)
    return statement_of(node)


def block_of(statement: ast.AST) -> list[ast.stmt]:
    """The list of statements that holds this one."""
    fields = parent(statement).__dict__
    for name in ("finalbody", "orelse"):
        block: list[ast.stmt] | None = fields.get(name)
        if block and start(block[0]) <= start(statement):
            return block
    body: list[ast.stmt] = fields["body"]
    return body


def dominates(earlier: ast.AST, later: ast.AST) -> bool:
    """Whether every way to the later node passes the earlier statement."""
    while isinstance(parent(earlier), ast.With) and not is_within(later, parent(earlier)):
        earlier = parent(earlier)
    block = block_of(earlier)
    return start(earlier) <= start(later) and end(later) <= end(block[-1])


def start(node: ast.AST) -> Position:
    return node.__dict__.get("lineno", 0), node.__dict__.get("col_offset", 0)


def end(node: ast.AST) -> Position:
    return node.__dict__.get("end_lineno", 1 << 30), node.__dict__.get("end_col_offset", 0)


def loops_around(node: ast.AST) -> list[Loop]:
    """The loops in the node's own scope that evaluate it on each pass, innermost first."""
    found: list[Loop] = []
    in_first_iterable = False
    for child, above in ancestors(node):
        if isinstance(above, ast.comprehension):
            in_first_iterable = child is above.iter
        elif isinstance(above, Comprehension):
            if not (child is above.generators[0] and in_first_iterable):
                found.append(above)
        elif isinstance(above, LoopStatement):
            is_header = child is getattr(above, "iter", None)
            if not is_header and child not in above.orelse:
                found.append(above)
    return found


def outermost_loop_or(node: ast.AST) -> ast.AST:
    loops = loops_around(node)
    return loops[-1] if loops else node


def iterations(loop: Loop) -> list[tuple[ast.expr, ast.expr]]:
    """The (target, iterable) pairs of a loop. A `while` has none."""
    if isinstance(loop, ast.While):
        return []
    clauses = loop.generators if isinstance(loop, Comprehension) else [loop]
    return [(clause.target, clause.iter) for clause in clauses]


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c`, or the empty string for what is no name."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def root(node: ast.AST) -> ast.AST:
    """The `a` of `a.b[c].d`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node


def dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def names_in(node: ast.AST) -> list[ast.Name]:
    return [found for found in ast.walk(node) if isinstance(found, ast.Name)]


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The node and those in it, inner ones first, without the bodies of functions and classes."""
    if not isinstance(node, OPENS_SCOPE):
        for child in ast.iter_child_nodes(node):
            if "parent" in child.__dict__:
                yield from own_nodes(child)
    yield node


def is_load(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def argument(call: ast.Call, position: int | None, *keywords: str) -> ast.expr | None:
    for keyword in call.keywords:
        if keyword.arg in keywords:
            return keyword.value
    if position is None or position >= len(call.args):
        return None
    if any(isinstance(given, ast.Starred) for given in call.args[: position + 1]):
        return None
    return call.args[position]


def arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def has_unpacking(call: ast.Call) -> bool:
    starred = any(isinstance(given, ast.Starred) for given in call.args)
    return starred or any(keyword.arg is None for keyword in call.keywords)


def receiver(node: ast.AST) -> ast.expr | None:
    """The `a` of `a.b()`."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.value
    return None


def is_called(node: ast.AST) -> bool:
    """Whether it is the `f` of `f()`."""
    return getattr(parent(node), "func", None) is node


def method_called_on(node: ast.AST) -> ast.Call | None:
    """The call `node.b()`."""
    above = parent(node)
    if isinstance(above, ast.Attribute) and receiver(call := parent(above)) is node:
        assert isinstance(call, ast.Call)
        return call
    return None


def call_taking(node: ast.AST) -> ast.Call | None:
    """The call of which `node` is an argument."""
    above = parent(node)
    if isinstance(above, ast.keyword | ast.Starred):
        above = parent(above)
    return above if isinstance(above, ast.Call) and above.func is not node else None


def literal(node: ast.AST | None) -> object:
    """The value of a constant or a negated number, else Ellipsis."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        inner = literal(node.operand)
        return -inner if isinstance(inner, int | float) else ...
    return node.value if isinstance(node, ast.Constant) else ...


def assigned_value(binding: ast.AST) -> ast.expr | None:
    """What a plain `target = value` gives this target."""
    above = parent(binding)
    if isinstance(above, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        return above.value
    if isinstance(above, ast.Tuple | ast.List) and isinstance(binding, ast.expr):
        whole = assigned_value(above)
        if isinstance(whole, ast.Tuple | ast.List) and len(whole.elts) == len(above.elts):
            return whole.elts[above.elts.index(binding)]
    return None


def same_code(one: ast.AST, other: ast.AST) -> bool:
    return ast.unparse(one) == ast.unparse(other)
