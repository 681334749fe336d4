"""Take away the parameters that only a queue used, such as its capacity, with their arguments."""

from __future__ import annotations

import ast
from dataclasses import replace

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_loads
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import has_unpacking, is_within
from tfhoist.analysis.values.value import Call
from tfhoist.planning.queues.code import old_names_in
from tfhoist.planning.queues.plan import FunctionChanges, ListChange, QueuePlan
from tfhoist.planning.queues.signatures import has_plain_header, with_keyword

_NO_CHANGE = ListChange(frozenset())


def drop_unused_parameters(program: Program, plan: QueuePlan) -> None:
    for function, changes in list(plan.changes.items()):
        unused = _unused(function, changes)
        calls = _changeable_calls(program, plan, function) if unused else []
        for parameter in unused:
            given = [call.argument_for(parameter) for call in calls]
            has_effect = any(isinstance(n, ast.Call) for g in given if g for n in ast.walk(g))
            if not calls or has_effect:
                continue
            changes.parameters = _without(changes.parameters, parameter)
            for call, argument in zip(calls, given, strict=True):
                assert isinstance(call.site, ast.Call)
                if argument:
                    listed = plan.changes.setdefault(
                        scope_of(call.site), FunctionChanges()
                    ).arguments
                    listed[call.site] = _without(listed.get(call.site), with_keyword(argument))


def _without(change: ListChange | None, item: ast.AST) -> ListChange:
    change = change or _NO_CHANGE
    return replace(change, removed=change.removed | {item})


def _unused(function: Scope, changes: FunctionChanges) -> list[ast.arg]:
    if not isinstance(function.node, ast.FunctionDef) or "locals" in function.body.loads:
        return []
    new_code = [
        [chunk.pieces for chunk in changes.chunks],
        [*changes.substitutes.values()],
        [change.added for change in changes.arguments.values()],
    ]
    needed, gone = old_names_in(new_code), [*changes.dropped, *changes.substitutes]
    found = []
    for parameter in function.node.args.args:
        loads = all_loads(function, parameter.arg)
        is_idle = loads and all(any(is_within(load, code) for code in gone) for load in loads)
        is_kept = parameter.arg in needed or parameter.arg == function.self_name
        if is_idle and not is_kept and not changes.takes_away(parameter):
            found.append(parameter)
    return found


def _changeable_calls(program: Program, plan: QueuePlan, function: Scope) -> list[Call]:
    """All the calls of a function, if each can be changed where it stands. Else none."""
    try:
        calls = program.complete.callers(function)
    except Incomplete:
        return []
    for call in calls:
        site, scope = call.site, scope_of(call.site)
        if not isinstance(site, ast.Call) or has_unpacking(site) or call.partial:
            return []
        changes = plan.changes.get(scope, FunctionChanges())
        is_rewritten = any(
            is_within(site, code) for code in (*changes.dropped, *changes.substitutes)
        )
        is_shared = len(program.calls.callees(site)) > 1
        has_generator = any(isinstance(given, ast.GeneratorExp) for given in site.args)
        if is_rewritten or is_shared or has_generator or scope.module not in plan.editable:
            return []
    return calls if has_plain_header(function) else []
