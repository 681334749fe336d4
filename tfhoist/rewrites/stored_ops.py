"""Guard the call of a method that stores its ops on `self`."""

from __future__ import annotations

from tfhoist.analysis.syntax.scopes import code_of, scope_of
from tfhoist.analysis.syntax.tree import last_name, statement_of
from tfhoist.planning.stored_ops import KeepStoredOps
from tfhoist.rewrites.code_text import indented
from tfhoist.rewrites.workspace import Workspace


def keep_stored_ops(plan: KeepStoredOps, workspace: Workspace) -> None:
    call, (declaration, is_after) = plan.call, plan.declared
    editor, owner = workspace.editor(call), scope_of(call).self_name
    name = workspace.names.attribute(call, f"_{last_name(call.func).strip('_')}_ops")
    table, stored = f"{owner}.{name}", ", ".join(f"{owner}.{each}" for each in plan.attributes)
    parts = [f"{code_of(given)}.shape" for given in plan.shaped]
    if plan.is_by_scope:
        parts.append(f"{workspace.tensorflow(call)}.get_variable_scope().name")
    lines, key = [], "".join(parts)
    if len(parts) > 1 or plan.is_by_scope:
        key = workspace.names.variable(call, "key", "ops_key")
        lines.append(f"{key} = {', '.join(parts)}")
    entry = f"{table}[{key}]" if parts else table
    lines += [
        f"if {key} not in {table}:" if parts else f"if {table} is None:",
        indented(f"{editor.expression(call)}\n{entry} = {stored}"),
        f"{stored} = {entry}",
    ]
    editor.replace(statement_of(call), "\n".join(lines))
    insert = editor.insert_after if is_after else editor.insert_before
    insert(declaration, f"{scope_of(declaration).self_name}.{name} = {'{}' if parts else 'None'}")
