"""Rewrites that need no new op: delete dead code, or load a value into a Variable."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import names_in
from tfhoist.planning.delete import Delete
from tfhoist.planning.load import Load
from tfhoist.rewrites.editor import indented
from tfhoist.rewrites.workspace import Workspace


def delete(plan: Delete, workspace: Workspace) -> None:
    for statement in plan.statements:
        workspace.editor(statement).remove(statement)


def load(plan: Load, workspace: Workspace) -> None:
    editor = workspace.editor(plan.statement)
    for clause in plan.clauses:
        _unshadow(workspace, clause, plan.statement)
    variable = editor.expression(plan.variable)
    if not isinstance(plan.variable, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
        variable = f"({variable})"
    session = f", {editor.expression(plan.run.session)}" if plan.run.session else ""
    code = f"{variable}.load({editor.expression(plan.value)}{session})"
    for clause in reversed(plan.clauses):
        for test in reversed(clause.ifs):
            code = f"if {editor.expression(test)}:\n{indented(code)}"
        target, source = editor.expression(clause.target), editor.expression(clause.iter)
        code = f"for {target} in {source}:\n{indented(code)}"
    editor.replace(plan.statement, code)
    for statement in plan.spent:
        editor.remove(statement)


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
