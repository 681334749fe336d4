"""Helpers that serve both tensors and arrays, and build ops only for the first.

def to_bytes(x):
    if isinstance(x, tf.Tensor):
        return tf.cast(x, tf.uint8)    # not built by `to_bytes(array)`
    return x.astype(np.uint8)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.syntax.guards import branches_around
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.value import Call
from tfhoist.catalog.model import Kind

_ARRAYS = frozenset({Kind.ARRAY, Kind.DATA})


def is_under_type_test(values: ValueAnalysis, node: ast.AST) -> bool:
    return any(_type_test(test)[0] for test, _ in _conditions(values, node))


def is_skipped_by(values: ValueAnalysis, node: ast.AST, call: Call, may_guess: bool) -> bool:
    """Whether the node needs a parameter to be a tensor, and this call passes plain data.

    With `may_guess`, it is enough that the argument is an array wherever its kind is known.
    """
    for test, outcome in _conditions(values, node) if scope_of(node) is call.function else ():
        tested, types = _type_test(test)
        parameter = sole_binding(tested) if tested else None
        given = call.argument_for(parameter) if isinstance(parameter, ast.arg) else None
        if given is None:
            continue
        if outcome:
            is_off = all(values.is_only(each, {Kind.TENSORFLOW}) for each in types)
            is_off = is_off and values.is_data(given)
        else:
            kinds = values.kinds(given) - ({Kind.UNKNOWN} if may_guess else set())
            is_off = "ndarray" in map(last_name, types) and bool(kinds) and kinds <= _ARRAYS
        if is_off:
            return True
    return False


def _conditions(values: ValueAnalysis, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """The tests around it, and one that picks its callee: `tf.pad if is_tensor else np.pad`."""
    found = [(branch.test, branch.outcome) for branch in branches_around(node, None)]
    callee = followed(node.func) if isinstance(node, ast.Call) else None
    if isinstance(callee, ast.IfExp):
        arms = [values.is_only(arm, {Kind.TENSORFLOW}) for arm in (callee.body, callee.orelse)]
        found += [(callee.test, arms[0])] if arms[0] != arms[1] else []
    for test, outcome in found:
        match followed(test):
            case ast.UnaryOp(ast.Not(), operand):
                yield followed(operand), not outcome
            case plain:
                yield plain, outcome


def _type_test(test: ast.expr) -> tuple[ast.expr | None, list[ast.expr]]:
    """What is tested, and for which types."""
    match test:
        case ast.Call(ast.Name("isinstance"), [tested, types]):
            return tested, getattr(types, "elts", [types])
        case ast.Call(function, [tested]) if last_name(function) == "is_tensor":
            return tested, [function]
        case ast.Compare(
            ast.Attribute(tested, "__class__") | ast.Call(ast.Name("type"), [tested]),
            [ast.Eq() | ast.Is()],
            spelled,
        ):
            return tested, spelled
    return None, []
