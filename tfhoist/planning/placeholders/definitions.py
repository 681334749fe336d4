"""The expressions that a name, an attribute or a call stands for, where all of them are known.

def scale(factor):          # definitions(`factor`) are `0.5` and `rate`
    return tf.square(factor)

scale(0.5)
scale(rate)
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TypeVar

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import scope_of, source_order
from tfhoist.analysis.syntax.tree import assigned_value, has_unpacking, parent
from tfhoist.catalog.model import Kind

Fact = TypeVar("Fact")
DEPTH = 10
"""How many definitions are followed in a row. Past it, a fact is not known."""


def definitions(program: Program, node: ast.AST) -> list[ast.expr | ast.AugAssign]:
    """It is empty if any of them cannot be seen."""
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    if isinstance(node, ast.Call):
        return list(_returned(program, node))
    if isinstance(node, ast.Name):
        bindings = list(reaching(node).bindings)
    elif isinstance(node, ast.Attribute):
        bindings = _stores(program, node)
    else:
        return []
    found = [_given_to(program, binding) for binding in sorted(bindings, key=source_order)]
    return [value for values in found for value in values] if all(found) else []


def agreed(program: Program, node: ast.AST, ask: Callable[[ast.AST], Fact | None]) -> Fact | None:
    """The fact that holds for each of the node's definitions."""
    found, facts, is_updated = definitions(program, node), set(), False
    for each in found:
        # `x += step` keeps an array's dtype and shape, for it works in place. A scalar is replaced.
        if isinstance(each, ast.AugAssign) and program.values.is_only(each.target, {Kind.ARRAY}):
            earlier = definitions(program, each.target)
            if not earlier:
                return None
            found += [other for other in earlier if other not in found]
            is_updated = True
        else:
            facts.add(ask(each))
        if None in facts or (is_updated and 0 in facts):
            return None
    return facts.pop() if len(facts) == 1 else None


def _stores(program: Program, read: ast.Attribute) -> list[ast.AST]:
    owners = program.values.of(read.value)
    if not owners or any(owner.kind is not Kind.INSTANCE for owner in owners):
        return []
    module = scope_of(read).module
    if program.usage.of_library(module, "setattr"):
        return []
    declared = [b for owner in owners for b in program.classes.declared(owner.ref, read.attr)]
    return [*dict.fromkeys(declared), *program.classes.stores_named(module, read.attr)]


def _given_to(program: Program, binding: ast.AST) -> list[ast.expr | ast.AugAssign]:
    if isinstance(binding, ast.arg):
        return list(_arguments_for(program, binding))
    if isinstance(above := parent(binding), ast.AugAssign):
        return [above]
    value = assigned_value(binding)
    return [value] if value else []


def _arguments_for(program: Program, parameter: ast.arg) -> list[ast.expr]:
    function = scope_of(parameter)
    try:
        calls = program.complete.callers(function)
    except Incomplete:
        return []
    found = []
    for call in calls:
        given = call.argument_for(parameter)
        if given is None and isinstance(call.site, ast.Call) and not has_unpacking(call.site):
            given = function.defaults.get(parameter)
        if given is None:
            return []
        found.append(given)
    return found


def _returned(program: Program, call: ast.Call) -> list[ast.expr]:
    functions = program.call_graph.called(call)
    is_seen = program.values.is_only(call.func, {Kind.FUNCTION, Kind.METHOD})
    if not is_seen or any(f.body.yields or f.decorators for f in functions):
        return []
    return [result for function in functions for result in function.body.results]
