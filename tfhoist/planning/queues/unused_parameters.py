"""Take away the parameters that only a queue used, such as its capacity, with their arguments."""

from __future__ import annotations

import ast
from dataclasses import replace

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_loads, sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import assigned_value, has_unpacking, is_within, parent
from tfhoist.analysis.values.classes import is_self
from tfhoist.analysis.values.value import Call
from tfhoist.planning.queues.code import old_names_in
from tfhoist.planning.queues.plan import FunctionChanges, ListChange, QueuePlan
from tfhoist.planning.queues.signatures import has_plain_header, with_keyword

_NO_CHANGE = ListChange(frozenset())


def drop_unused_parameters(program: Program, plan: QueuePlan) -> None:
    for function, changes in list(plan.changes.items()):
        unused, kept = _unused(function, changes), _only_kept(program, plan, function)
        calls = _changeable_calls(program, plan, function) if unused or kept else []
        for parameter, store in kept.items():
            if calls and all(_is_coordinator(program, c.argument_for(parameter)) for c in calls):
                unused.append(parameter)
                changes.dropped.add(store)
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


def _only_kept(program: Program, plan: QueuePlan, function: Scope) -> dict[ast.arg, ast.stmt]:
    """The parameters that only go into an attribute which nothing reads any more."""
    found: dict[ast.arg, ast.stmt] = {}
    dropped = [line for changes in plan.changes.values() for line in changes.dropped]
    gone = [d for d in dropped if isinstance(d, ast.FunctionDef) and scope_of(d).is_class]
    if not plan.changes[function] or not function.self_name or "locals" in function.body.loads:
        return found
    for parameter in function.positional[1:]:
        match [parent(load) for load in all_loads(function, parameter.arg)]:
            case [ast.Assign([ast.Attribute(owner, name) as target]) as store] if is_self(owner):
                modules = program.project.companions(function.module, name)
                is_named = any(module.strings_with(name) for module in modules)
                reads = program.calls.reads_of(target)
                if not is_named and all(any(is_within(r, line) for line in gone) for r in reads):
                    found[parameter] = store
    return found


def _is_coordinator(program: Program, given: ast.expr | None) -> bool:
    binding = sole_binding(given) if given else None
    made = assigned_value(binding) if binding else None
    return made is not None and tensorflow_name(program, made) == "Coordinator"


def _without(change: ListChange | None, item: ast.AST) -> ListChange:
    change = change or _NO_CHANGE
    return replace(change, removed=change.removed | {item})


def _unused(function: Scope, changes: FunctionChanges) -> list[ast.arg]:
    if not isinstance(function.node, ast.FunctionDef) or "locals" in function.body.loads:
        return []
    new_code = [
        [chunk.pieces for chunk in changes.chunks],
        [*changes.substitutes.values()],
        [(change.added, change.appended) for change in changes.arguments.values()],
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
