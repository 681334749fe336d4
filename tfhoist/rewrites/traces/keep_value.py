"""Build a Dataset, a sub-model or a `tf.function` before its loop, or on first use."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.scopes import code_of, scope_of
from tfhoist.analysis.syntax.tree import is_within, last_name, names_in, parent, statement_of
from tfhoist.planning.plans import Home
from tfhoist.planning.traces.keep_value import KeepValue
from tfhoist.rewrites.calls import call_code, function_code
from tfhoist.rewrites.code_text import indented
from tfhoist.rewrites.traces import trees
from tfhoist.rewrites.workspace import Workspace


def keep_value(plan: KeepValue, workspace: Workspace) -> None:
    if plan.home is Home.MODULE:
        _remembered(plan, workspace)
    elif plan.home is Home.INSTANCE:
        _on_object(plan, workspace)
    else:
        _in_variable(plan, workspace)


def _in_variable(plan: KeepValue, workspace: Workspace) -> None:
    editor, statement = workspace.editor(plan.value), statement_of(plan.value)
    pieces = taken(plan.feeders, workspace)
    if name := own_variable(plan.value, plan.feeders):
        editor.remove(statement)
        pieces.append(editor.take(statement))
    else:
        name = workspace.names.variable(plan.anchor, plan.wish, f"kept_{_wish(plan)}")
        pieces.append(f"{name} = {editor.expression(plan.value, len(name) + 3)}")
        editor.substitute(plan.value, name)
    built = "\n".join(pieces)
    if plan.home is Home.BEFORE_LOOP:
        editor.insert_before(plan.anchor, built)
    else:
        editor.insert_before(plan.anchor, f"{name} = None")
        editor.insert_before(statement, f"if {name} is None:\n{indented(built)}")


def _on_object(plan: KeepValue, workspace: Workspace) -> None:
    editor, owner = workspace.editor(plan.value), scope_of(plan.value).self_name
    attribute = workspace.names.attribute(plan.value, f"_{_wish(plan)}")
    kept = f"{owner}.{attribute}"
    pieces = [
        *taken(plan.feeders, workspace),
        f"{kept} = {editor.expression(plan.value, len(kept) + 3)}",
    ]
    guard = f"if not hasattr({owner}, {workspace.string(plan.value, attribute)}):"
    editor.insert_before(plan.anchor, guard + "\n" + indented("\n".join(pieces)))
    editor.substitute(plan.value, kept)


def _remembered(plan: KeepValue, workspace: Workspace) -> None:
    editor = workspace.editor(plan.value)
    parameters = _parameters(plan)
    for key in plan.keys:
        editor.substitute(key, parameters[code_of(key)])
    name = workspace.names.variable(plan.anchor, f"cached_{_wish(plan)}")
    result = f"return {editor.expression(plan.value, len('return '))}"
    body = "\n".join([*taken(plan.feeders, workspace), result])
    functools = trees.imported(workspace, plan.anchor, ["functools"], "functools")
    # The limit frees the models of a search that goes through many.
    decorator = call_code(f"{functools}.lru_cache", [], maxsize="64" if plan.keys else "None")
    editor.define_before(plan.anchor, function_code(name, [*parameters.values()], decorator, body))
    editor.substitute(plan.value, call_code(name, [*parameters]))


def _parameters(plan: KeepValue) -> dict[str, str]:
    """A name for each key, by its code."""
    parts = (*plan.feeders, plan.value)
    used = {name.id for part in parts for name in names_in(part)}
    found: dict[str, str] = {}
    for key in plan.keys:
        name = last_name(key)
        if code_of(key) not in found:
            while not isinstance(key, ast.Name) and (name in used or name in found.values()):
                name = f"own_{name}"
            found[code_of(key)] = name
    return found


def taken(statements: Sequence[ast.stmt], workspace: Workspace) -> list[str]:
    """Their code. They are removed from where they stand."""
    pieces = []
    for statement in statements:
        editor = workspace.editor(statement)
        editor.remove(statement)
        gap = "\n" if isinstance(statement, ast.FunctionDef) else ""
        pieces.append(editor.take(statement) + gap)
    return pieces


def _wish(plan: KeepValue) -> str:
    targets = getattr(parent(plan.value), "targets", ())
    return (last_name(targets[0]).strip("_") if targets else "") or plan.wish


def own_variable(value: ast.expr, feeders: Sequence[ast.stmt]) -> str | None:
    """The variable that it is assigned to, if that has no other value."""
    match parent(value):
        case ast.Assign(targets=[ast.Name(id=name) as target]) as statement:
            bindings = all_bindings(scope_of(target).owner_of(name), name)
            own = (*feeders, statement)
            if all(any(is_within(binding, part) for part in own) for binding in bindings):
                return name
    return None
