"""The rule `estimator-summary-writer`: before 1.14, such a writer keeps its whole graph alive."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.program import Program
from tfhoist.analysis.scopes import Module, Scope, scope_of
from tfhoist.analysis.tree import (
    argument,
    call_taking,
    has_unpacking,
    last_name,
    method_called_on,
    parent,
    start,
)
from tfhoist.rules.model import Fault, Plan, quoted

_CURED_IN = (1, 14)
_WRITER = re.compile(
    r"(contrib\.summary|summary_ops_v2)\.(summary\.)?create_(summary_)?file_writer$"
)
_INITIALIZERS = "summary_writer_initializer_op"
_ASSUMPTION = (
    f"`{_INITIALIZERS}()` returns TensorFlow's own list, as it does in 1.13, "
    "and nothing reads that list once `train()` has ended"
)


@dataclass(eq=False)
class ReleaseWriters(Plan):
    calls: list[ast.Call]
    """The calls of `train`, or of `TrainSpec`, that get the hook."""


def find_estimator_writers(program: Program, modules: list[Module]) -> Iterator[Fault]:
    plans: dict[tuple[ast.Call, ...], ReleaseWriters] = {}
    for module in (module for module in modules if "_file_writer" in module.source.text):
        release = program.releases.of(module)
        if release.oldest and release.oldest >= _CURED_IN:
            continue
        for writer in _calls(module, "create_file_writer", "create_summary_file_writer"):
            is_writer = _WRITER.search(program.actions.name(writer))
            if not is_writer or not _runs_in_model(program, scope_of(writer)):
                continue
            hooks, every = _releasing_hooks(program, module), _training_calls(program, module)
            calls = tuple(call for call in every if hooks.isdisjoint(scope_of(call).body.loads))
            if calls or not hooks:
                is_sure = release.newest is not None and release.newest < _CURED_IN
                plan = plans.setdefault(calls, ReleaseWriters(list(calls), assumption=_ASSUMPTION))
                yield _fault(writer, plan, is_sure)


def _fault(writer: ast.Call, plan: ReleaseWriters, is_sure: bool) -> Fault:
    message = f"{quoted(writer)} keeps the whole graph of each `train()` call alive"
    if not is_sure:
        message += " before TensorFlow 1.14, and nothing rules such a release out"
    advice = (
        "upgrading to TensorFlow 1.14 ends it; until then pass `train()` a hook that empties "
        f"`{_INITIALIZERS}()`, and leave the writer where it is"
    )
    reason = None if plan.calls else "no call of the Estimator's `train()` is in sight"
    for call in plan.calls:
        if has_unpacking(call) and not argument(call, None, "hooks"):
            reason = f"the hooks of {quoted(call)} are not in sight"
    return Fault(
        "estimator-summary-writer", writer, message, advice, None if reason else plan, reason
    )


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


def _training_calls(program: Program, home: Module) -> list[ast.Call]:
    found: set[ast.Call] = set()
    for module in program.project.companions(home):
        found.update(_calls(module, "TrainSpec"))
        for node in program.calls.carriers(_calls(module, "Estimator", "TPUEstimator")):
            if (call := method_called_on(node)) and last_name(call.func) == "train":
                found.add(call)
    return sorted(found, key=lambda call: (scope_of(call).module.source.path, start(call)))


def _releasing_hooks(program: Program, home: Module) -> set[str]:
    """The classes that take the writers' initializers, and act when the session ends."""
    modules = program.project.companions(home)
    users = [scope_of(call) for module in modules for call in _calls(module, _INITIALIZERS)]
    classes = [scope.owner_class for scope in users]
    return {cls.name for cls in classes if cls and "end" in cls.body.bindings}
