"""Helpers that serve both tensors and arrays, and build ops only for the first.

def to_bytes(x):
    if isinstance(x, tf.Tensor):
        return tf.cast(x, tf.uint8)    # not built by `to_bytes(array)`
    return x.astype(np.uint8)
"""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.guards import branches_around
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.value import Call
from tfhoist.catalog.model import Kind


def is_skipped_by(values: ValueAnalysis, node: ast.AST, call: Call) -> bool:
    """Whether the node needs a parameter to be a tensor, and this call passes plain data."""
    is_own = scope_of(node) is call.function
    for branch in branches_around(node, None) if is_own else ():
        tested = _tested_for_tensor(values, branch.test) if branch.outcome else None
        parameter = sole_binding(tested) if tested else None
        given = call.argument_for(parameter) if isinstance(parameter, ast.arg) else None
        if given and values.is_data(given):
            return True
    return False


def _tested_for_tensor(values: ValueAnalysis, test: ast.expr) -> ast.expr | None:
    match test:
        case ast.Call(ast.Name("isinstance"), [tested, types]):
            spelled = getattr(types, "elts", [types])
        case ast.Call(function, [tested]) if last_name(function) == "is_tensor":
            spelled = [function]
        case ast.Compare(
            ast.Attribute(tested, "__class__") | ast.Call(ast.Name("type"), [tested]),
            [ast.Eq() | ast.Is()],
            spelled,
        ):
            pass
        case _:
            return None
    return tested if all(values.is_only(each, {Kind.TENSORFLOW}) for each in spelled) else None
