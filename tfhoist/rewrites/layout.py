"""Keep new and changed lines within the file's own width, and continuation lines aligned.

    total += sess.run(accuracy, feed_dict={logits_input: logits, labels_input: labels})

    total += sess.run(accuracy,
                      feed_dict={logits_input: logits, labels_input: labels})

Lines are broken only inside brackets, where a break never changes the meaning.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from tfhoist.analysis.syntax.scopes import Module

_WIDTHS = (79, 80, 88, 100, 120)
_OUTLIERS = 0.02
_KNOWN_WIDTHS: WeakKeyDictionary[Module, int] = WeakKeyDictionary()
_TAB = 4
_TOKEN = re.compile(
    r"""(?s:'''(?:\\.|.)*?'''|\"\"\"(?:\\.|.)*?\"\"\"|'(?:\\.|[^'\n])*'|"(?:\\.|[^"\n])*")"""
    r"|#.*|[()\[\]{},\n]|(?<= )for(?= )|\blambda\b|:"
)
_SHORT_INDEX = re.compile(r"\w\[[\w.]+\]")
_MAGIC = re.compile(r"(^|=)\s*[%!]")


def width_of(module: Module) -> int:
    """The narrowest usual width to which nearly all the code keeps. Prose does not count."""
    if module not in _KNOWN_WIDTHS:
        _KNOWN_WIDTHS[module] = _measured_width(module.scope.node)
    return _KNOWN_WIDTHS[module]


def _measured_width(tree: ast.AST) -> int:
    ends: dict[int, int] = {}
    for node in ast.walk(tree):
        is_prose = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if isinstance(node, ast.expr) and not is_prose and node.end_lineno:
            ends[node.end_lineno] = max(ends.get(node.end_lineno, 0), node.end_col_offset or 0)
    for width in _WIDTHS:
        if sum(end > width for end in ends.values()) <= _OUTLIERS * len(ends):
            return width
    return _WIDTHS[-1]


@dataclass
class _Brackets:
    opening: int
    closing: int = 0
    breaks: list[int] = field(default_factory=list)
    """Where its second and later items start."""
    in_lambda: bool = False


def _outermost(line: str) -> tuple[list[_Brackets], int]:
    """The outermost brackets that close on the line, and where its comment starts.

    Those that an earlier line opened have their opening at -1.
    """
    stack, found, code_end = [_Brackets(-1)], list[_Brackets](), len(line)
    for token in _TOKEN.finditer(line):
        text, top = token[0], stack[-1]
        if text.startswith("#"):
            code_end = token.start()
        elif text in "([{":
            stack.append(_Brackets(token.start()))
        elif text in ")]}":
            top.closing = token.start()
            found = [other for other in found if other.opening < top.opening] + [top]
            stack = stack[:-1] or [_Brackets(-1)]
        elif text in ("lambda", ":"):
            top.in_lambda = text == "lambda"
        elif text == "for":
            top.breaks, top.in_lambda = [token.start()], True
        elif text == "," and not top.in_lambda:
            top.breaks.append(token.end())
    return found, len(line[:code_end].rstrip())


def _length(line: str) -> int:
    return len(line[: _outermost(line)[1]].expandtabs(_TAB))


def wrapped(line: str, width: int, step: str) -> list[str]:
    """A line, with its margin, as lines that fit if its brackets allow it."""
    if _length(line) <= width or _MAGIC.search(line) or line.endswith("\\"):
        return [line]
    candidates = [each for each in _outermost(line)[0] if not _is_short_index(line, each)]
    if not candidates:
        return [line]
    brackets = max(candidates, key=lambda b: b.closing - b.opening)
    return _broken(line, brackets, width, step)


def _is_short_index(line: str, brackets: _Brackets) -> bool:
    """A break in `ops[key]` would gain nothing."""
    return brackets.opening > 0 and bool(_SHORT_INDEX.match(line, brackets.opening - 1))


def _broken(line: str, brackets: _Brackets, width: int, step: str) -> list[str]:
    margin = line[: len(line) - len(line.lstrip())]
    head = line[: brackets.opening + 1] or margin
    starts = [len(head), *brackets.breaks]
    parts = (
        line[a:b].strip() for a, b in zip(starts, [*starts[1:], brackets.closing], strict=True)
    )
    items = list(filter(None, parts))
    if not items:
        return [line]
    inner = _outermost(items[0])[0] if len(items) == 1 else []
    items[-1] += line[brackets.closing :]
    aligned = margin + " " * (len(head) - len(margin))
    filled = _filled(items, head, aligned, width)
    if all(_length(each) <= width for each in filled):
        return filled
    if head == margin:
        return [part for each in filled for part in _item(each, width, step)]
    hanging = margin + step
    # A block's body must not line up with its header's continuation.
    hanging += step if line[: _outermost(line)[1]].endswith(":") else ""
    lines = _filled(items, hanging, hanging, width)
    if inner and _length(lines[0]) > width:
        # `print(sess.run(...))` breaks in the inner call.
        last, shift = (
            max(inner, key=lambda b: b.closing - b.opening),
            line.index(items[0], len(head)),
        )
        moved = _Brackets(
            last.opening + shift, last.closing + shift, [b + shift for b in last.breaks]
        )
        nested = _broken(line, moved, width, step)
        if all(_length(each) <= width for each in nested):
            return nested
    return [head, *(part for each in lines for part in _item(each, width, step))]


def _item(line: str, width: int, step: str) -> list[str]:
    """One item of a list, broken inside its own brackets."""
    own = [brackets for brackets in _outermost(_without_closers(line))[0] if brackets.opening >= 0]
    if _length(line) <= width or not own:
        return [line]
    return _broken(line, max(own, key=lambda b: b.closing - b.opening), width, step)


def _without_closers(line: str) -> str:
    """Up to the first bracket that closes what an earlier line opened."""
    depth = 0
    for token in _TOKEN.finditer(line):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth < 0:
            return line[: token.start()]
    return line


def _filled(items: list[str], head: str, margin: str, width: int) -> list[str]:
    lines = [head + items[0]]
    for item in items[1:]:
        if _length(f"{lines[-1]} {item}") <= width:
            lines[-1] += f" {item}"
        else:
            lines.append(margin + item)
    return lines


def aligned_lines(text: str, offset: int) -> Iterator[int]:
    """The starts of the lines that line up with a bracket which opens later on this line."""
    line_start = text.rfind("\n", 0, offset) + 1
    columns: list[int] = []
    has_left_line = False
    for token in _TOKEN.finditer(text, offset):
        if token[0] in ("(", "[", "{"):
            columns.append(token.start() - line_start)
        elif token[0] in (")", "]", "}"):
            columns = columns[:-1]
        elif token[0] == "\n" and columns:
            has_left_line = True
            if text.startswith(" " * (columns[0] + 1), token.end()):
                yield token.end()
        if not columns and (has_left_line or "\n" in token[0]):
            return
