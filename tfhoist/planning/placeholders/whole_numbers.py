"""Whether an int fits 32 bits. TensorFlow makes an int32 of one that does, and else an int64.

step * 100 + 1                 fits, for a loop counts no further than `_COUNT`
2 ** step                      may not
int(line)                      may not
"""

from __future__ import annotations

import ast
from math import inf

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.passes import column_of, followed
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.tree import last_name, literal, parent
from tfhoist.planning.placeholders.definitions import DEPTH, definitions

_COUNT = 10**6
"""What a counter or a length is taken to reach, where the source does not limit it."""


def fits_32_bits(program: Program, node: ast.expr) -> bool:
    return _bound(program, node, DEPTH) < 2**31


def _bound(program: Program, node: ast.AST, depth: int) -> float:
    """How far from zero the value may be."""
    if isinstance(number := literal(node), int):
        return abs(number)
    if not depth:
        return inf
    depth -= 1
    match node:
        case ast.UnaryOp():
            return _bound(program, node.operand, depth) + 1
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            return _bound(program, node.left, depth) + _bound(program, node.right, depth)
        case ast.BinOp(op=ast.Mult()):
            left, right = _bound(program, node.left, depth), _bound(program, node.right, depth)
            return max(left, 1) * max(right, 1)
        case ast.BinOp(op=ast.Mod()):
            return _bound(program, node.right, depth)
        case ast.BinOp(op=ast.FloorDiv()):
            return _bound(program, node.left, depth)
        case ast.AugAssign(op=ast.Add() | ast.Sub()):
            return _bound(program, node.value, depth) * _COUNT
        case ast.Call() if program.symbols.behaviour(node):
            return _bound_of_call(program, node, depth)
        case ast.Name() if counted := _counted(program, node, depth):
            return counted
    return max((_bound(program, found, depth) for found in definitions(program, node)), default=inf)


def _bound_of_call(program: Program, call: ast.Call, depth: int) -> float:
    name = last_name(call.func)
    if name in ("len", "ord", "index", "count"):
        return _COUNT
    if name in ("min", "max", "abs", "randint", "randrange"):
        return max((_bound(program, given, depth) for given in call.args), default=inf)
    return inf


def _counted(program: Program, name: ast.Name, depth: int) -> float | None:
    """The bound of a loop's counter. None if the name is something else."""
    bounds = []
    for binding in reaching(name).bindings:
        pair = parent(binding)
        source = column_of(pair if isinstance(pair, ast.Tuple) else binding)
        source = source and followed(source)
        if not isinstance(source, ast.Call) or not program.symbols.behaviour(source):
            return None
        is_index = isinstance(pair, ast.Tuple) and pair.elts[0] is binding
        if last_name(source.func) == "enumerate" and is_index:
            limits = source.args[1:]
        elif last_name(source.func) in ("range", "xrange", "trange", "count"):
            limits = source.args
        else:
            return None
        stated = [_bound(program, limit, depth) for limit in limits]
        bounds.append(max([_COUNT if limit == inf else limit for limit in stated] or [_COUNT]))
        if last_name(source.func) in ("enumerate", "count"):
            bounds[-1] += _COUNT
    return max(bounds, default=None)
