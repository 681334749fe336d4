"""Whether a producer changes an array that it has already fed.

rows = np.zeros(8)
for clip in clips:
    rows[:] = clip                         the last feed's array
    sess.run(put, {row_input: rows})
"""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.reaching import bound_name, reaching
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    dotted,
    is_load,
    is_within,
    last_name,
    loops_around,
    parent,
    receiver,
    statement_of,
)

_VIEWS = ("reshape", "ravel", "transpose", "squeeze", "view", "swapaxes")
_PAIRING = ("zip", "enumerate")


def numpy_name(scope: Scope) -> str | None:
    """What the function can call NumPy."""
    top = scope.module.scope
    for alias in (alias for group in top.body.imported.values() for alias in group):
        is_plain = alias.name == "numpy" and isinstance(parent(alias), ast.Import)
        if is_plain and scope.owner_of(bound_name(alias)) is top:
            return bound_name(alias)
    return None


def is_reused(value: ast.expr, run: ast.Call) -> bool:
    changed = {_array_of(node) for node in _changed_in_place(scope_of(run))}
    return not changed.isdisjoint(_older_arrays(value, run, set()))


def _changed_in_place(function: Scope) -> list[ast.expr]:
    found: list[ast.expr] = []
    for node in ast.walk(function.node):
        match node:
            case ast.Subscript(whole) if not is_load(node):
                found.append(whole)
            case ast.AugAssign(target, _, amount) if not _counts(amount):
                found.append(target)
            case ast.Call(ast.Attribute(whole, "fill" | "sort")):
                found.append(whole)
            case ast.Call(callee, [whole, *_]) if last_name(callee) in ("shuffle", "copyto"):
                found.append(whole)
    return found


def _counts(amount: ast.expr) -> bool:
    return isinstance(amount, ast.Constant) and amount.value == 1


def _array_of(node: ast.expr) -> str | None:
    while isinstance(node, ast.Subscript):
        node = node.value
    return dotted(node)


def _older_arrays(value: ast.expr, run: ast.Call, seen: set[ast.AST]) -> set[str]:
    """The variables that the value is a part of, other than those made anew for each feed."""
    match value:
        case ast.Tuple(parts) | ast.List(parts):
            pass
        case ast.Call(callee, parts) if last_name(callee) in _PAIRING:
            pass
        case ast.Call(callee) if last_name(callee) in _VIEWS and (whole := receiver(value)):
            parts = [whole, *value.args[:1]]
        case ast.Subscript(whole):
            parts = [whole]
        case ast.Name() if value not in seen:
            return _behind_variable(value, run, seen | {value})
        case ast.Attribute():
            return {name} if (name := dotted(value)) else set()
        case _:
            return set()
    return {name for part in parts for name in _older_arrays(part, run, seen)}


def _behind_variable(variable: ast.Name, run: ast.Call, seen: set[ast.AST]) -> set[str]:
    found: set[str] = set()
    loops = loops_around(run)
    for binding in reaching(variable).bindings:
        if not loops or not is_within(binding, loops[0]):
            found.add(variable.id)
        match None if isinstance(binding, ast.arg) else statement_of(binding):
            case ast.Assign(value=source) | ast.For(iter=source):
                older = _older_arrays(source, run, seen)
                found |= {variable.id, *older} if older else set()
            case ast.AugAssign():
                found.add(variable.id)
    return found
