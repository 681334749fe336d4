"""Put the list of the Variables' own initializers in the place of the op that groups them."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.tree import receiver
from tfhoist.planning.own_initializers import OwnInitializers
from tfhoist.rewrites.calls import call_code
from tfhoist.rewrites.feeds import session_code
from tfhoist.rewrites.workspace import Workspace

_LOOSE = (ast.IfExp, ast.Lambda, ast.NamedExpr)


def own_initializers(plan: OwnInitializers, workspace: Workspace) -> None:
    call, run, editor = plan.call, plan.run, workspace.editor(plan.call)
    editor.keeps_layout = True
    if isinstance(plan.variables, str):
        variables = f"{workspace.tensorflow(call)}.{plan.variables}()"
    else:
        variables = editor.expression(plan.variables)
        variables = f"({variables})" if isinstance(plan.variables, _LOOSE) else variables
    name = workspace.names.variable(call, "v", "var", "variable")
    workspace.names.release(call, [name])
    listed = f"[{name}.initializer for {name} in {variables}]"
    if receiver(run.call) is call:
        fed = {"feed_dict": editor.expression(run.feed)} if run.feed else {}
        editor.substitute(
            run.call, call_code(f"{session_code(workspace, run)}.run", [listed], **fed)
        )
    else:
        editor.substitute(call, listed)
