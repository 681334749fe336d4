"""Put statements under a graph and a session of their own."""

from __future__ import annotations

from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.planning.scratch_graph import ScratchGraph
from tfhoist.rewrites import calls, feeds
from tfhoist.rewrites.workspace import Workspace

_REMARK = "# A graph of their own frees these ops after each use."


def scratch_graph(plan: ScratchGraph, workspace: Workspace) -> None:
    first = plan.statements[0]
    editor, tf = workspace.editor(first), workspace.tensorflow(first)
    editor.keeps_layout = True
    manager = f"{tf}.Graph().as_default()"
    if plan.runs:
        manager = calls.call_code(
            f"{tf}.Session", [], graph=f"{tf}.Graph()", **_config(plan, workspace)
        )
    if sessions := [run.session for run in plan.runs if run.session]:
        name = workspace.names.variable(first, "scratch", "scratch_session")
        manager += f" as {name}"
        for session in sessions:
            editor.substitute(session, name)
    editor.indent_under(f"{_REMARK}\nwith {manager}:", plan.statements)


def _config(plan: ScratchGraph, workspace: Workspace) -> dict[str, str]:
    if plan.config:
        return {"config": code_of(plan.config)}
    if not plan.copies_config:
        return {}
    run = plan.runs[0]
    session = feeds.session_code(workspace, run)
    if run.session and not plan.is_plain_session:
        attribute = workspace.string(run.call, "_config")
        return {"config": f"getattr({session}, {attribute}, None)"}
    return {"config": f"{session}._config"}
