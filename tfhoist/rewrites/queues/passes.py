"""Rewrite in passes, each on the text that the last one left, and hand on the sum.

The first pass writes the plan. The others take away what that has left idle: the Coordinator,
then helpers, variables and imports, until nothing more goes.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable
from functools import partial

from tfhoist.analysis.pipelines.api_calls import all_scopes
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.errors import FileError
from tfhoist.planning.queues.code import OldName
from tfhoist.planning.queues.plan import QueuePlan
from tfhoist.planning.refusals import Refusal
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.aliases import drop_aliases
from tfhoist.rewrites.queues.columns import map_helpers_directly, name_columns, spread_into_helpers
from tfhoist.rewrites.queues.coordinator import IdleCoordinators
from tfhoist.rewrites.queues.dead_code import DeadCode
from tfhoist.rewrites.queues.expression_printer import ExpressionPrinter
from tfhoist.rewrites.queues.layout import (
    drop_empty_branches,
    drop_empty_clauses,
    inline_function,
    tidy_blank_lines,
    whole_text,
)
from tfhoist.rewrites.queues.placement import Placement, add_starter
from tfhoist.rewrites.queues.renaming import rename_queues
from tfhoist.rewrites.queues.runners import can_hold_queues, drop_starting_loops
from tfhoist.rewrites.queues.stale_comments import update_prose
from tfhoist.rewrites.queues.stale_prose import update_explanations
from tfhoist.rewrites.workspace import Workspace

_MAX_PASSES = 12


def write(plan: QueuePlan, workspace: Workspace) -> None:
    project = workspace.program.project
    now = {module: module for module in project.modules.values()}
    now.update(_placed(plan, Workspace(workspace.program, workspace.names)))
    starters = [
        module
        for module in plan.around
        if module in plan.editable
        and {"Coordinator", "start_queue_runners"} & set(plan.spellings[module].values())
    ]
    for module in starters:
        near = [other for other in project.companions(module) if other in plan.spellings]
        if not any(can_hold_queues(project, now[other], plan.spellings[other]) for other in near):
            spellings = plan.spellings[module]
            others = [now[other] for other in project.companions(module) if other is not module]
            now[module] = _again(now[module], partial(drop_starting_loops, spellings=spellings))
            now[module] = _again(now[module], IdleCoordinators(spellings, others).drop)
    helpers = {scope.module for scope in plan.dissolved}
    changed = [module for module, new in now.items() if new is not module or module in helpers]
    _clean(plan, now, changed)
    for module in changed:
        others = [now[other] for other in plan.around if other is not module]
        now[module] = _reworded(plan, module, now[module], others)
    for module in changed:
        for name in sorted(_unbound(now[module]) - _unbound(module)):
            raise _own_fault(f"it would leave `{name}` in {module.source.path.name} undefined")
    claimed = starters if plan.waits_its_turn else []
    for module in dict.fromkeys([*changed, *claimed]):
        _hand_on(workspace, module, now[module], plan.waits_its_turn)


def _placed(plan: QueuePlan, workspace: Workspace) -> dict[Module, Module]:
    """Each module that the plan changes, as it is then."""
    printer, placements = ExpressionPrinter(workspace, plan.spellings), []
    dropped = {statement for changes in plan.changes.values() for statement in changes.dropped}
    # Outer scopes choose their names first, for the functions in them can use the same.
    for scope in sorted(plan.changes, key=lambda scope: len(list(scope.enclosing()))):
        is_gone = any(outer.node in dropped for outer in scope.enclosing())
        if (changes := plan.changes[scope]) and not is_gone:
            editor = workspace.editors.setdefault(scope.module, Editor(scope.module))
            placements.append(Placement(printer, editor, scope, changes))
            printer.choose_names([chunk.pieces for chunk in changes.chunks])
    for placement in placements:
        placement.change_expressions()
    for placement in placements:
        placement.change_statements()
    placed = {}
    for module, editor in workspace.editors.items():
        functions = {
            f"{scope.qualified_name}." * bool(scope.outer) + printer.name(name): columns
            for scope, changes in plan.changes.items()
            if scope.module is module
            for name, columns in changes.columns.items()
        }
        helpers = {
            scope.qualified_name: helper._replace(parameter=OldName(printer.name(helper.parameter)))
            for scope, helper in plan.row_helpers.items()
            if scope.module is module
        }
        new = _applied(editor)
        for scope, changes in plan.changes.items():
            if changes.inlined and scope.module is module:
                outer = printer.name(changes.name or scope.name)
                new = _again(new, partial(inline_function, outer=outer, inner=changes.inlined))
        new = _again(new, partial(name_columns, functions=functions))
        new = _again(new, partial(spread_into_helpers, helpers=helpers, functions=functions))
        new = _again(new, partial(map_helpers_directly, functions=functions))
        placed[module] = _again(new, add_starter)
    return placed


def _reworded(plan: QueuePlan, original: Module, new: Module, others: list[Module]) -> Module:
    """With names, comments and docstrings that fit the datasets."""
    before = {scope.qualified_name: scope for scope in all_scopes(original)}
    held = {s.qualified_name: names for s, names in plan.misnamed.items() if s.module is original}
    renamed = _again(new, partial(rename_queues, holders=held, others=others))
    were = {
        after.qualified_name: before[scope.qualified_name]
        for scope, after in zip(all_scopes(new), all_scopes(renamed), strict=True)
        if scope.qualified_name in before
    }
    renamed = _again(renamed, partial(drop_aliases, were=were))
    renamed = _again(renamed, partial(update_prose, were=were, roles=plan.roles))
    return _again(renamed, partial(update_explanations, original=original))


def _own_fault(cause: str) -> Refusal:
    return Refusal(
        "internal-error", f"tfhoist wrote a wrong conversion ({cause}); please report this"
    )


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
            now[module] = _again(now[module], DeadCode(module, plan, others).drop)
            now[module] = _again(now[module], partial(drop_empty_clauses, original=module))
            now[module] = _again(now[module], partial(drop_empty_branches, original=module))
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
        raise _own_fault(error.message) from None


def _hand_on(workspace: Workspace, old: Module, new: Module, claims_file: bool) -> None:
    """One edit, from the first change to the last.

    To claim the file, its first line is replaced too. Other conversions of it then wait a round.
    """
    before = whole_text(old).splitlines(keepends=True)
    after = tidy_blank_lines(whole_text(old), whole_text(new)).splitlines(keepends=True)
    first_line, start = "".join(before[:1]), 0
    while before[1:] and after[1:] and before[:2] == after[:2]:
        start += len(before.pop(0))
        after.pop(0)
    while before[1:] and after[1:] and before[-2:] == after[-2:]:
        before.pop()
        after.pop()
    editor = workspace.editors.setdefault(old, Editor(old))
    editor.substitute_span(start, start + sum(map(len, before)), "".join(after))
    if claims_file and start:
        editor.substitute_span(0, len(first_line), first_line)
