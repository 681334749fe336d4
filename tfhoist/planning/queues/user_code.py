"""The program's own expressions as pieces of new code, with the changes planned so far."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.analysis.syntax.tree import start
from tfhoist.planning.queues.code import (
    Code,
    Keyword,
    ListOf,
    LiteralValue,
    Member,
    Negation,
    NewCall,
    OldName,
    Spread,
    TupleOf,
    UserCode,
)
from tfhoist.planning.queues.plan import FunctionChanges


def written_arguments(call: ast.Call) -> list[ast.expr | ast.keyword]:
    return sorted([*call.args, *call.keywords], key=start)


def expression_of(node: ast.AST, changes: FunctionChanges | None) -> Code:
    """With no changes, the node was put together and stands nowhere in the source."""
    if changes is not None and node in changes.substitutes:
        return changes.substitutes[node]
    match node:
        case ast.Name():
            return OldName(node.id)
        case ast.Attribute():
            return Member(expression_of(node.value, changes), node.attr)
        case ast.Constant() if changes is None or code_of(node) in ("None", "True", "False"):
            return LiteralValue(node.value)
        case ast.Constant(value=int()) if code_of(node) == str(node.value):
            return LiteralValue(node.value)
        case ast.UnaryOp(op=ast.Not()):
            return Negation(expression_of(node.operand, changes))
        case ast.Starred():
            return Spread(expression_of(node.value, changes))
        case ast.keyword(arg=str(name)):
            return Keyword(name, expression_of(node.value, changes))
        case ast.Tuple():
            return TupleOf(tuple(expression_of(item, changes) for item in node.elts))
        case ast.List():
            return ListOf(tuple(expression_of(item, changes) for item in node.elts))
        case ast.Call() if all(keyword.arg for keyword in node.keywords):
            return _call_of(node, changes)
    assert isinstance(node, ast.expr)
    if changes is None:
        return UserCode(node, ast.dump(node), is_in_source=False)
    replaced = tuple(_changed_within(node, changes))
    replacements = tuple(expression_of(inner, changes) for inner in replaced)
    return UserCode(node, ast.dump(node), replaced, replacements)


def _call_of(call: ast.Call, changes: FunctionChanges | None) -> NewCall:
    change = changes.arguments.get(call) if changes else None
    given = written_arguments(call)
    before, after = (given[: change.position], given[change.position :]) if change else (given, [])
    removed = change.removed if change else frozenset()
    arguments = (
        *(expression_of(item, changes) for item in before if item not in removed),
        *(change.added if change else ()),
        *(expression_of(item, changes) for item in after if item not in removed),
        *(change.appended if change else ()),
    )
    return NewCall(expression_of(call.func, changes), arguments)


def _changed_within(node: ast.AST, changes: FunctionChanges) -> list[ast.AST]:
    found = []
    for child in ast.iter_child_nodes(node):
        if child in changes.substitutes or child in changes.arguments:
            found.append(child)
        else:
            found += _changed_within(child, changes)
    return found
