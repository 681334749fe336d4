"""The summary writers in an Estimator's model, and the calls that train it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    call_taking,
    last_name,
    method_called_on,
    parent,
    start,
)

_WRITER = re.compile(
    r"(contrib\.summary|summary_ops_v2)\.(summary\.)?create_(summary_)?file_writer$"
)
INITIALIZERS = "summary_writer_initializer_op"


def writers_in_model(program: Program, module: Module) -> Iterator[ast.Call]:
    for call in _calls(module, "create_file_writer", "create_summary_file_writer"):
        if _WRITER.search(program.symbols.name(call)) and _runs_in_model(program, scope_of(call)):
            yield call


def _calls(module: Module, *names: str) -> list[ast.Call]:
    scopes = dict.fromkeys(scope for name in names for scope in module.scopes_mentioning(name))
    nodes = [node for scope in scopes for node in scope.body.operations]
    return [node for node in nodes if isinstance(node, ast.Call) and last_name(node.func) in names]


def _runs_in_model(program: Program, function: Scope) -> bool:
    """Whether a function is a `model_fn` or a `host_call`, or is used by one."""
    found = [function]
    for scope in found:
        if not scope.is_function:
            continue
        calls = [node for node in scope.body.operations if isinstance(node, ast.Call)]
        references = program.calls.references(scope)
        if any(last_name(call.func).endswith("EstimatorSpec") for call in calls):
            return True
        if any(_is_handed_over(program, reference) for reference in references):
            return True
        found += [user for user in dict.fromkeys(map(scope_of, references)) if user not in found]
    return False


def _is_handed_over(program: Program, function: ast.AST) -> bool:
    is_paired = isinstance(parent(function), ast.Tuple)
    for node in program.calls.carriers([parent(function)]) if is_paired else [function]:
        call = call_taking(node)
        position = 0 if call and last_name(call.func).endswith("Estimator") else None
        if call and node is argument(call, position, "model_fn", "host_call"):
            return True
    return False


def training_calls(program: Program, home: Module) -> list[ast.Call]:
    found: set[ast.Call] = set()
    for module in program.project.companions(home):
        found.update(_calls(module, "TrainSpec"))
        for node in program.calls.carriers(_calls(module, "Estimator", "TPUEstimator")):
            if (call := method_called_on(node)) and last_name(call.func) == "train":
                found.add(call)
    return sorted(found, key=lambda call: (scope_of(call).module.source.path, start(call)))


def releasing_hooks(program: Program, home: Module) -> set[str]:
    """The classes that take the writers' initializers, and act when the session ends."""
    modules = program.project.companions(home)
    users = [scope_of(call) for module in modules for call in _calls(module, INITIALIZERS)]
    classes = [scope.owner_class for scope in users]
    return {cls.name for cls in classes if cls and "end" in cls.body.bindings}
