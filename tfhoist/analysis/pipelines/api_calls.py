"""Find the calls of some of TensorFlow's functions, whatever they were imported as."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import last_name, root


def is_global_call(call: ast.Call) -> bool:
    """Whether it calls what a module defines or imports, and not what a function has made."""
    name = root(call.func)
    if not isinstance(name, ast.Name):
        return False
    owner = scope_of(name).owner_of(name.id)
    bindings = owner.body.bindings.get(name.id, ())
    return owner.outer is None or not any(isinstance(b, ast.Name | ast.arg) for b in bindings)


def tensorflow_name(program: Program, node: ast.AST) -> str:
    """The `c` of a call of `tf.a.b.c`, or the empty string for any other code."""
    return program.symbols.name(node).rpartition(".")[2]


def all_scopes(module: Module) -> list[Scope]:
    found = [module.scope]
    for scope in found:
        found += scope.body.children
    return found


def calls_in(scope: Scope) -> list[ast.Call]:
    return [node for node in scope.body.operations if isinstance(node, ast.Call)]


def tensorflow_calls(
    program: Program, modules: Iterable[Module], names: Collection[str]
) -> list[ast.Call]:
    """The calls of the TensorFlow functions whose dotted names end in one of these."""
    found = []
    for module in modules:
        if module.words.isdisjoint(names):
            continue
        for scope in all_scopes(module):
            for call in calls_in(scope):
                may_match = last_name(call.func) in names or isinstance(call.func, ast.Name)
                if may_match and tensorflow_name(program, call) in names:
                    found.append(call)
    return found
