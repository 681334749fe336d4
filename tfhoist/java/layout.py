"""Write `try` statements in the file's own indentation."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tfhoist.java.lifetime import TryBody
from tfhoist.java.syntax import BLOCKS, JavaNode, JavaTree
from tfhoist.sources import Edit
from tfhoist.sources.edits import spliced

_BEFORE_ELSE = re.compile(r"\s+(?=else\b)")
_TRAILING_COMMENT = re.compile(r"[ \t]*(?://.*|/\*(?:(?!\*/).)*\*/[ \t]*)$", re.MULTILINE)


def indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent_step(node: JavaNode) -> str:
    """One level of indentation, as the nearest block that shows it has it."""
    for inner in (node, *node.ancestors()):
        if inner.parent.kind in ("block", "constructor_body", "class_body"):
            own = indent_at(node.source, inner.start)
            outer = indent_at(node.source, inner.parent.end)
            if own.startswith(outer) and own != outer:
                return own[len(outer) :]
    return "    "


def wrapped(
    span: TryBody,
    opening: str,
    edits: Sequence[Edit] = (),
    closing: str = "",
    skip_first: bool = False,
) -> Edit:
    """Put the span, with `edits` made in it, between `opening {` and `} closing`.

    With `skip_first`, the opening takes the place of the first statement.
    """
    first, text = span.first, span.first.source
    indent, step = indent_at(text, first.start), indent_step(first)
    start = first.end if skip_first else first.start
    end = _with_comment(text, span.last.end)
    declaration = ""
    if span.declared_before:
        declarator = span.declared_before.children[-1]
        name, before_value = declarator.children[0], declarator.children[-2]
        declaration = f"{text[span.declared_before.start : before_value.end]};\n{indent}"
        edits = [*edits, Edit(span.declared_before.start, before_value.end, name.text)]
    body = _shifted(first.parent, start, end, step, edits)
    if not skip_first:
        body = f"\n{indent}{step}{body}"
    return as_statements(first, end, f"{declaration}{opening} {{{body}\n{indent}}}{closing}")


def as_statements(first: JavaNode, end: int, code: str) -> Edit:
    """Replace statements, adding braces where the first was a body without them."""
    if first.parent.kind in BLOCKS:
        return Edit(first.start, end, code)
    if first.role == "consequence" and (gap := _BEFORE_ELSE.match(first.source, end)):
        braced = _braced(first, end, code)
        return Edit(braced.start, gap.end(), f"{braced.text} ")
    return _braced(first, end, code)


def _braced(first: JavaNode, end: int, code: str) -> Edit:
    text, holder = first.source, first.parent
    outer, gap_start = indent_at(text, holder.start), len(text[: first.start].rstrip())
    if "\n" not in text[gap_start : first.start]:
        step = indent_step(holder)
        if '"""' not in code:
            code = re.sub(r"\n(?=.)", f"\n{step}", code)
        return Edit(gap_start, end, f" {{\n{outer}{step}{code}\n{outer}}}")
    if "//" in text[text.rfind("\n", 0, gap_start) + 1 : gap_start]:
        gap_start = first.start
    return Edit(gap_start, end, f" {{{text[gap_start : first.start]}{code}\n{outer}}}")


def resource_break(statement: JavaNode) -> str:
    """What stands between two resources of this `try`."""
    indent = indent_at(statement.source, statement.start)
    return "\n" + indent + ("\t\t" if "\t" in indent_step(statement) else " " * len("try ("))


def moved_into_header(tree: JavaTree, declaration: JavaNode, last_resource: JavaNode) -> Edit:
    """Make the first statement of a `try` its last resource. Comments on the way stay before it."""
    text, gap = declaration.source, resource_break(last_resource.statement)
    comments = ""
    for comment in tree.comments:
        if last_resource.end <= comment.start < declaration.start:
            has_own_line = not text[text.rfind("\n", 0, comment.start) : comment.start].strip()
            comments += (gap if has_own_line or comments else " ") + comment.text
    code = f";{comments}{gap}{without_semicolon(declaration)}) {{"
    return Edit(last_resource.end, declaration.end, code)


def without_semicolon(declaration: JavaNode) -> str:
    return declaration.text[:-1].rstrip(" \t")


def _with_comment(text: str, end: int) -> int:
    comment = _TRAILING_COMMENT.match(text, end)
    return comment.end() if comment else end


def _shifted(block: JavaNode, start: int, end: int, step: str, edits: Sequence[Edit]) -> str:
    text = block.source
    # The lines of a text block are part of its value.
    fixed = [(node.start, node.end) for node in block.walk() if node.kind == "string_literal"]
    fixed += [(edit.start, edit.end) for edit in edits]
    shifts = [
        Edit(at, at, step)
        for line in re.finditer(r"\n[ \t]*(?=\S)", text[start:end])
        for at in [start + (line.start() + 1 if step == "\t" else line.end())]
        if not any(first < at < last for first, last in fixed)
    ]
    ordered = sorted([*shifts, *edits], key=lambda edit: (edit.start, edit.end))
    return spliced(text[:end], ordered)[start:]
