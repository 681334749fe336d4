"""The dtype of a tensor, traced back through the ops that keep it.

    w = tf.Variable(np.zeros(3))
    norm = tf.reduce_sum(tf.square(w))

`same_dtype(norm)` gives `norm`, the two calls and `w`, and `tensor_dtype(norm)` is "float64".
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import argument, assigned_value, has_unpacking
from tfhoist.catalog.model import TENSORS, Trait
from tfhoist.planning.placeholders.definitions import DEPTH, agreed
from tfhoist.planning.placeholders.evident_types import dtype_name, evident_dtype


def same_dtype(program: Program, node: ast.expr, depth: int = DEPTH) -> Iterator[ast.expr]:
    """The node, and what it is made of in its own function and shares its dtype with."""
    yield node
    if depth:
        for part in _parts_with_its_dtype(program, node):
            yield from same_dtype(program, part, depth - 1)


def _parts_with_its_dtype(program: Program, node: ast.AST) -> list[ast.expr]:
    parts: list[ast.expr | None] = []
    match node:
        case ast.Name() if (binding := sole_binding(node)) and scope_of(binding) is scope_of(node):
            parts = [assigned_value(binding)]
        case ast.Call() if (symbol := program.symbols.of(node)) and symbol.keeps_dtype:
            parts = [argument(node, 0)]
        # `/` makes floats of ints.
        case ast.BinOp() if not isinstance(node.op, ast.Div):
            parts = [node.left, node.right]
        case ast.UnaryOp():
            parts = [node.operand]
        case ast.Subscript():
            parts = [node.value]
    return [part for part in parts if part and _is_one_tensor(program, part)]


def _is_one_tensor(program: Program, node: ast.expr) -> bool:
    values = program.values.of(node)
    return bool(values) and all(value.kind in TENSORS and value.ref is None for value in values)


def tensor_dtype(program: Program, node: ast.AST, depth: int = DEPTH) -> str | None:
    """None if the source does not show it."""
    if not depth or not isinstance(node, ast.expr):
        return None
    if program.values.is_data(node):
        return evident_dtype(program, node)
    ask = partial(tensor_dtype, program, depth=depth - 1)
    symbol = program.symbols.of(node)
    if symbol and isinstance(node, ast.Call) and not symbol.keeps_dtype:
        if has_unpacking(node):
            return None
        if stated := argument(node, symbol.position("dtype"), "dtype"):
            return dtype_name(program, stated)
        if Trait.FLOAT32_BY_DEFAULT in symbol.traits:
            return "float32"
        first = argument(node, 0) if Trait.WRAPS_VALUE in symbol.traits else None
        return ask(first) if first else None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        sides = [side for side in (node.left, node.right) if _is_one_tensor(program, side)]
        found = next(filter(None, map(ask, sides)), "")
        return found if found.startswith("float") else None
    if isinstance(node, ast.Name | ast.Attribute) or program.call_graph.called(node):
        return agreed(program, node, ask)
    return next(filter(None, map(ask, _parts_with_its_dtype(program, node)[:1])), None)
