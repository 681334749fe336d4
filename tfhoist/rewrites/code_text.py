"""Code on its way to an edit: text without a margin, in which a mark stands for each indent."""

from __future__ import annotations

import ast
import re

from tfhoist.rewrites.fitter import BREAK_IN_STRING

INDENT = "\x01"
"""One level of the file's own indent."""


def indented(text: str) -> str:
    return "\n".join(INDENT + line if line else line for line in text.split("\n"))


def on_one_line(code: str) -> str:
    """The code without its line breaks, unless they may end a comment or a continued line."""
    if "#" in code or "\\" in code:
        return code
    return re.sub(r"\s*\n\s*", " ", re.sub(r"(?<=[(\[{])\s*\n\s*|\s*\n\s*(?=[)\]}])", "", code))


def one_to_a_line(node: ast.AST, code: str) -> str:
    """A list whose items each have a line, with those one level deep wherever they stood."""
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else []
    lines = {line for item in items for line in (item.lineno, item.end_lineno)}
    if len(lines) != len(items) or not items or getattr(node, "lineno", 0) in lines:
        return code
    first, *rest = (line.strip(" \t") for line in code.split("\n"))
    return "\n".join([first, *(line if line in ("]", ")") else indented(line) for line in rest)])


def with_string_breaks(text: str) -> str:
    """Rendered code as a parser has to see it."""
    return text.replace(BREAK_IN_STRING, "\n")


def without_margin(line: str, margin: str) -> str:
    line = line.lstrip("\f")
    if line.startswith(margin):
        return line[len(margin) :]
    code = line.lstrip(" \t")
    width = len(line[: len(line) - len(code)].expandtabs()) - len(margin.expandtabs())
    return " " * width + code


def shifted(line: str, shift: int) -> str:
    code = line.lstrip(" ")
    return line if code.startswith("\t") else " " * max(len(line) - len(code) + shift, 4) + code


def breaks_outside_brackets(text: str) -> bool:
    try:
        ast.parse(with_string_breaks(text), mode="eval")
    except SyntaxError:
        return True
    return False
