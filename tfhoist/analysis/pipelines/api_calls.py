"""Find the calls of some of TensorFlow's functions, whatever they were imported as."""

from __future__ import annotations

import ast
from collections.abc import Collection

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import dotted, last_name, root
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind

_CLEANED_UP = ("Coordinator", "start_queue_runners", "QUEUE_RUNNERS", "constant", "TFRecordOptions")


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


def tensorflow_calls(program: Program, home: Module, names: Collection[str]) -> list[ast.Call]:
    """The calls, in a module's process, of TensorFlow's functions and methods of these names."""
    return program.usage.calls_of(home, *sorted(names))


def api_spellings(program: Program, home: Module) -> dict[Module, dict[str, str]]:
    """How each module writes the queue API: `{"tf.train.Coordinator": "Coordinator"}`."""
    names = {*queues.PIPELINE_CALLS, *queues.OTHER_QUEUES, *_CLEANED_UP}
    found: dict[Module, dict[str, str]] = {
        module: {} for module in program.project.companions(home)
    }
    for node in program.usage.of(home, *sorted(names)):
        module, values = scope_of(node).module, program.values.of(node)
        refs = [value.ref for value in values if value.kind is Kind.TENSORFLOW]
        name = refs[0].rpartition(".")[2] if refs else last_name(node)
        # `batch` is a common word, and a method of datasets too.
        if name != "batch" or any(map(queues.short_name, refs)):
            found[module][dotted(node) or name] = name
    return found
