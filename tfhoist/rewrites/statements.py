"""Rewrites that need no new op: delete dead code, use an earlier op, or load a value."""

from __future__ import annotations

import ast
import io
import tokenize
from collections import defaultdict

from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import names_in, statement_of
from tfhoist.planning.built_earlier import UseEarlier
from tfhoist.planning.delete import Delete
from tfhoist.planning.load import Load, Loaded
from tfhoist.rewrites.calls import call_code
from tfhoist.rewrites.code_text import indented, on_one_line
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.workspace import Workspace


def delete(plan: Delete, workspace: Workspace) -> None:
    for statement in plan.statements:
        workspace.editor(statement).remove(statement)


def use_earlier(plan: UseEarlier, workspace: Workspace) -> None:
    editor = workspace.editor(plan.unit)
    editor.keeps_layout = True
    if isinstance(plan.unit, ast.stmt):
        editor.take(plan.unit, leaves_comments=True)
        editor.remove(plan.unit)
    else:
        editor.substitute_with_name(plan.unit, plan.earlier.id)


def load(plan: Load, workspace: Workspace) -> None:
    editor = workspace.editor(plan.run.call)
    editor.keeps_layout = True
    session = plan.run.session
    if session and workspace.program.symbols.name(session) == "get_default_session":
        session = None
    lines: dict[ast.stmt, list[str]] = defaultdict(list)
    for clause in dict.fromkeys(clause for each in plan.loads for clause in each.clauses):
        _unshadow(workspace, clause, statement_of(clause))
    for each in plan.loads:
        code = _load_call(workspace, each, session)
        for clause in reversed(each.clauses):
            for test in reversed(clause.ifs):
                code = f"if {editor.expression(test)}:\n{indented(code)}"
            target, source = editor.expression(clause.target), editor.expression(clause.iter)
            code = f"for {target} in {source}:\n{indented(code)}"
        lines[statement_of(each.assign)].append(code)
    for statement, codes in lines.items():
        kept = [text for text in _comments_in(editor, statement) if text not in "".join(codes)]
        editor.replace(statement, "\n".join([*kept, *codes]))
    for statement in plan.spent:
        editor.remove(statement)


def _load_call(workspace: Workspace, loaded: Loaded, session: ast.expr | None) -> str:
    editor = workspace.editor(loaded.assign)
    variable, value = (on_one_line(editor.expression(n)) for n in (loaded.variable, loaded.value))
    if not isinstance(loaded.variable, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
        variable = f"({variable})"
    if loaded.is_copied:
        value = call_code(f"{workspace.numpy(loaded.assign)}.array", [value])
    return call_code(
        f"{variable}.load", [value, editor.expression(session)] if session else [value]
    )


def _comments_in(editor: Editor, statement: ast.stmt) -> list[str]:
    """Those between the items of a list, which would go with it."""
    first, last = editor.module.span(statement)
    lines = io.StringIO(editor.module.source.text[first:last]).readline
    return [t.string for t in tokenize.generate_tokens(lines) if t.type == tokenize.COMMENT]


def _unshadow(workspace: Workspace, clause: ast.comprehension, near: ast.stmt) -> None:
    """A loop's variables, unlike a comprehension's, would overwrite others of the same name."""
    scope = scope_of(near)
    for target in names_in(clause.target):
        uses = [
            load for load in scope.body.loads.get(target.id, ()) if not comprehension_binding(load)
        ]
        if uses or any(target.id in s.body.bindings for s in scope.enclosing()):
            name = workspace.names.variable(near, f"each_{target.id}")
            for node in (target, *loads_of(target)):
                workspace.editor(near).substitute(node, name)
