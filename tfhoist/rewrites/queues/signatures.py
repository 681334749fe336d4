"""Change the arguments of a call or the parameters of a function, and keep their layout."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TypeVar

import libcst as cst

from tfhoist.analysis.syntax.tree import arguments as arguments_of
from tfhoist.planning.queues.code import Code
from tfhoist.planning.queues.plan import FunctionChanges, ListChange
from tfhoist.planning.queues.user_code import written_arguments
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.expression_printer import ExpressionPrinter

_Item = TypeVar("_Item", cst.Arg, cst.Param)


def change_arguments(
    printer: ExpressionPrinter, editor: Editor, call: ast.Call, change: ListChange
) -> None:
    module, given = editor.module, written_arguments(call)
    # The call is parsed with names in the place of its parts, which may be Python 2.
    outline = Editor(module)
    for part in (call.func, *arguments_of(call)):
        stand_in = printer.stand_in(editor.render(part))
        outline.substitute(part, stand_in.value)
    parsed = cst.parse_expression(f"({outline.render(call)})")
    assert isinstance(parsed, cst.Call)
    arguments = _changed(parsed.args, given, change, printer.argument, "whitespace_after_arg")
    if not arguments:
        parsed = parsed.with_changes(whitespace_before_args=cst.SimpleWhitespace(""))
    editor.substitute(call, printer.text(parsed.with_changes(args=arguments, lpar=[], rpar=[])))


def change_header(
    printer: ExpressionPrinter, editor: Editor, function: ast.FunctionDef, changes: FunctionChanges
) -> None:
    first, change = editor.module.span(function)[0], changes.parameters or ListChange(frozenset())
    last, parsed = _header(editor.module.source.text, first)
    listed = _changed(
        parsed.params.params,
        function.args.args,
        change,
        printer.parameter,
        "whitespace_after_param",
    )
    changed = parsed.with_changes(params=parsed.params.with_changes(params=listed))
    if changes.name:
        changed = changed.with_changes(name=cst.Name(printer.name(changes.name)))
    editor.substitute_span(first, last, printer.text(changed).removesuffix(":pass\n"))


def _header(text: str, first: int) -> tuple[int, cst.FunctionDef]:
    """The end of a `def` up to its closing bracket, and that much as a function with no body."""
    last = first
    while True:
        last = text.index(")", last) + 1
        try:
            parsed = cst.parse_statement(text[first:last] + ":pass\n")
        except cst.ParserSyntaxError:
            continue
        assert isinstance(parsed, cst.FunctionDef)
        return last, parsed


def _changed(
    items: Sequence[_Item],
    nodes: Sequence[ast.AST],
    change: ListChange,
    build: Callable[[Code], _Item],
    trailing: str,
) -> list[_Item]:
    """`trailing` names the field for the space between an item and the closing bracket."""
    kept: list[_Item] = []
    for index, (item, node) in enumerate(zip(items, nodes, strict=True)):
        if index == change.position:
            kept += map(build, change.added)
        if node not in change.removed:
            kept.append(item)
        elif kept and _breaks_line(item) and not _breaks_line(kept[-1]):
            kept[-1] = kept[-1].with_changes(comma=item.comma)
    last = (*(change.added if change.position >= len(items) else ()), *change.appended)
    for new in map(build, last):
        # A list with a line for each item stays so.
        if kept and items[1:] and all(map(_breaks_line, items[:-1])):
            kept[-1] = kept[-1].with_changes(comma=items[-2].comma)
        kept.append(new)
    if kept and items:
        ending = {"comma": items[-1].comma, trailing: getattr(items[-1], trailing)}
        kept[-1] = kept[-1].with_changes(**ending)
    return kept


def _breaks_line(item: cst.Arg | cst.Param) -> bool:
    comma = item.comma
    return isinstance(comma, cst.Comma) and isinstance(
        comma.whitespace_after, cst.ParenthesizedWhitespace
    )
