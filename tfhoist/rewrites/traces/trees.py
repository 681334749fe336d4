"""Code as libcst trees and back, for the edits to calls, signatures and decorators."""

from __future__ import annotations

import ast
from collections.abc import Sequence

import libcst as cst

from tfhoist.analysis.syntax.reaching import bound_name
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import parent, start
from tfhoist.rewrites.editor import INDENT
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


def call(function: str, *given: cst.BaseExpression) -> cst.Call:
    return cst.Call(parse(function), [cst.Arg(value) for value in given])


def keyword(name: str, value: cst.BaseExpression) -> cst.Arg:
    return cst.Arg(value, cst.Name(name), cst.AssignEqual(_NO_SPACE, _NO_SPACE))


def with_arguments(old: cst.Call, given: Sequence[cst.Arg]) -> cst.Call:
    """The call with other arguments, laid out like its own."""
    if not old.args or not given:
        return old.with_changes(args=given)
    last, opening = old.args[-1], old.whitespace_before_args
    between = _COMMA
    if isinstance(opening, cst.ParenthesizedWhitespace) and last.comma != cst.MaybeSentinel.DEFAULT:
        bare = opening.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=[])
        between = cst.Comma(whitespace_after=bare)
    inner = [
        argument
        if isinstance(argument.comma, cst.Comma) and argument.value is not last.value
        else argument.with_changes(comma=between, whitespace_after_arg=_NO_SPACE)
        for argument in given[:-1]
    ]
    final = given[-1].with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg)
    return old.with_changes(args=[*inner, final])


def realigned(call: cst.Call, shift: int) -> cst.Call:
    """Arguments that stand under the first one follow it when the bracket moves to the right."""
    if not isinstance(call.whitespace_before_args, cst.SimpleWhitespace):
        return call
    for index in range(len(call.args) - 1):
        gap = getattr(call.args[index].comma, "whitespace_after", None)
        if isinstance(gap, cst.ParenthesizedWhitespace):
            call = call.with_deep_changes(gap.last_line, value=gap.last_line.value + " " * shift)
    return call


def with_parameters(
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


def definition(
    name: str,
    parameters: cst.Parameters,
    body: Sequence[cst.BaseStatement],
    decorators: Sequence[str] = (),
) -> str:
    """A new function, whose indent the editor replaces with the file's own."""
    function = cst.FunctionDef(
        cst.Name(name),
        parameters,
        cst.IndentedBlock(body),
        [cst.Decorator(parse(decorator)) for decorator in decorators],
    )
    return cst.Module([], default_indent=INDENT).code_for_node(function).rstrip("\n")


def returning(code: str) -> cst.SimpleStatementLine:
    return cst.SimpleStatementLine([cst.Return(parse(code))])


def imported(workspace: Workspace, near: ast.AST, packages: Sequence[str], wish: str) -> str:
    """The name under which the module has one of these packages. Else the first is imported."""
    scope = scope_of(near)
    module = scope.module.scope
    for package in packages:
        for alias in module.body.imported.get(package, ()):
            name, statement = bound_name(alias), parent(alias)
            is_whole = isinstance(statement, ast.Import) and (alias.asname or "." not in package)
            if is_whole and scope.owner_of(name) is module and start(alias) < start(near):
                return name
    return workspace._import(near, packages[0], wish)


def tensorflow(workspace: Workspace, near: ast.AST) -> str:
    packages = ("tensorflow", "tensorflow.compat.v2", "tensorflow.compat.v1")
    return imported(workspace, near, packages, "tf")
