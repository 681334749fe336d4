"""Rewrite in passes, each on the text that the last one left, and hand on the sum."""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable
from functools import partial

from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.errors import FileError
from tfhoist.planning.queues.plan import QueuePlan
from tfhoist.planning.refusals import Refusal
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.coordinator import can_hold_queues, drop_coordinators
from tfhoist.rewrites.queues.dead_code import DeadCode
from tfhoist.rewrites.queues.layout import (
    all_scopes,
    drop_empty_clauses,
    tidy_blank_lines,
    whole_text,
)
from tfhoist.rewrites.queues.placing import add_starter, place
from tfhoist.rewrites.workspace import Workspace

_MAX_PASSES = 12
_STARTS_THREADS = re.compile(r"Coordinator|start_queue_runners")


def write(plan: QueuePlan, workspace: Workspace) -> None:
    project, first = workspace.program.project, Workspace(workspace.program, workspace.names)
    for scope, changes in plan.changes.items():
        place(first, scope, changes)
    now = {module: module for module in project.modules.values()}
    for module, editor in first.editors.items():
        now[module] = _again(_applied(editor), add_starter)
    starters = [
        m for m in plan.around if m in plan.editable and _STARTS_THREADS.search(m.source.text)
    ]
    for module in starters:
        others = [now[other] for other in project.companions(module)]
        if not can_hold_queues(project, others):
            now[module] = _again(now[module], drop_coordinators)
    helpers = {scope.module for scope in plan.dissolved}
    for module in helpers - plan.editable - first.editors.keys():
        raise Refusal(
            "file-not-given",
            f"the fix has to change {module.source.path.name} too, which was not given",
        )
    changed = [module for module, new in now.items() if new is not module or module in helpers]
    _clean(plan, now, changed)
    for module in changed:
        for name in sorted(_unbound(now[module]) - _unbound(module)):
            raise Refusal("unnamed", f"the conversion would leave `{name}` without a value")
    for module in dict.fromkeys([*changed, *starters * plan.waits_its_turn]):
        _hand_on(workspace, module, now[module], plan.waits_its_turn)


def _unbound(module: Module) -> set[str]:
    return {
        name
        for scope in all_scopes(module)
        for name, loads in scope.body.loads.items()
        if not hasattr(builtins, name) and not all(reaching(load).bindings for load in loads)
    }


def _clean(plan: QueuePlan, now: dict[Module, Module], changed: list[Module]) -> None:
    for _ in range(_MAX_PASSES):
        before = dict(now)
        for module in changed:
            others = [now[other] for other in plan.around if other is not module]
            now[module] = _again(now[module], DeadCode(module, plan.dissolved, others).drop)
            now[module] = _again(now[module], partial(drop_empty_clauses, original=module))
        if now == before:
            break


def _again(module: Module, change: Callable[[Editor], None]) -> Module:
    editor = Editor(module)
    change(editor)
    return _applied(editor)


def _applied(editor: Editor) -> Module:
    edits = editor.edits()
    try:
        return Module(editor.module.source.edited(edits)) if edits else editor.module
    except FileError as error:
        raise Refusal("unnamed", error.message) from None


def _hand_on(workspace: Workspace, old: Module, new: Module, claims_file: bool) -> None:
    """One edit. One that claims the whole file makes other fixes of it wait a round."""
    before = whole_text(old).splitlines(keepends=True)
    after = tidy_blank_lines(whole_text(old), whole_text(new)).splitlines(keepends=True)
    start = 0
    while not claims_file and before[1:] and after[1:] and before[:2] == after[:2]:
        start += len(before.pop(0))
        after.pop(0)
    while not claims_file and before[1:] and after[1:] and before[-2:] == after[-2:]:
        before.pop()
        after.pop()
    editor = workspace.editors.setdefault(old, Editor(old))
    editor.substitute_span(start, start + sum(map(len, before)), "".join(after))
