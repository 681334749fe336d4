"""Code as libcst trees and back, for the edits to definitions and attributes."""

from __future__ import annotations

import ast
from collections.abc import Sequence

import libcst as cst

from tfhoist.analysis.syntax.reaching import bound_name
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import parent, start
from tfhoist.rewrites.code_text import indented
from tfhoist.rewrites.workspace import Workspace

_NO_SPACE = cst.SimpleWhitespace("")
_COMMA = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))


def parse(code: str) -> cst.BaseExpression:
    """The brackets let the code break its lines anywhere, as it may where it stands."""
    parsed = cst.parse_expression(f"({code})")
    return parsed.with_changes(lpar=parsed.lpar[1:], rpar=parsed.rpar[:-1])


def tree_of(workspace: Workspace, node: ast.AST) -> cst.BaseExpression:
    return parse(workspace.editor(node).render(node))


def code_for(tree: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(tree)


def with_names(
    parameters: cst.Parameters, first: Sequence[str], last: Sequence[str]
) -> cst.Parameters:
    before, after = ([cst.Param(cst.Name(name)) for name in names] for names in (first, last))
    own = list(parameters.params)
    if own and after:
        final = own[-1]
        after[-1] = after[-1].with_changes(
            comma=final.comma, whitespace_after_param=final.whitespace_after_param
        )
        own[-1] = final.with_changes(comma=_COMMA, whitespace_after_param=_NO_SPACE)
    if parameters.posonly_params:
        return parameters.with_changes(
            posonly_params=[*before, *parameters.posonly_params], params=[*own, *after]
        )
    return parameters.with_changes(params=[*before, *own, *after])


def definition(name: str, parameters: cst.Parameters, body: str) -> str:
    """A new function. The body is text that the editor has moved, without a margin."""
    empty = cst.FunctionDef(cst.Name(name), parameters, cst.IndentedBlock([]))
    header = code_for(empty).removesuffix("    pass\n")
    return header + indented(body)


def imported(workspace: Workspace, near: ast.AST, packages: Sequence[str], wish: str) -> str:
    """The name under which the code has one of these packages. Else the first is imported."""
    here = scope_of(near)
    for scope in here.enclosing():
        for alias in (a for package in packages for a in scope.body.imported.get(package, ())):
            name, is_plain = bound_name(alias), isinstance(parent(alias), ast.Import)
            is_whole = is_plain and (alias.asname or "." not in alias.name)
            if is_whole and here.owner_of(name) is scope and start(alias) < start(near):
                return name
    return workspace.import_package(near, packages[0], wish)


def tensorflow(workspace: Workspace, near: ast.AST) -> str:
    packages = ("tensorflow", "tensorflow.compat.v2", "tensorflow.compat.v1")
    return imported(workspace, near, packages, "tf")
