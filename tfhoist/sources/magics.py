"""IPython's additions to Python, masked with text of the same length.

    !ls {folder}          _(folder   )       a call of something unknown, with the names it reads
    files = %sx ls        files = _(   )
    tf.add?               _(    )
    %time y = f(x)             \fy = f(x)    the timed statement, as if it stood alone

A form feed resets Python's column, so what stands before it on a line is no indent.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfhoist.sources.edits import Edit, blanked, spliced
from tfhoist.sources.lexer import logical_line

_PYTHON_CELL_MAGICS = {"time", "capture", "prun"}
# Colab lets comments such as `#@title` stand above a cell magic.
_CELL_MAGIC = re.compile(r"(?:\s|#[^\r\n]*[\r\n])*(%%(\w+))[^\r\n]*(?:\r\n|\r|\n)?")
_REST = r"(?:[^\\\n]|\\\n?)*"
_MAGIC = re.compile(
    r"[ \t\f]*(?:"
    r"(?P<timed>%time +)(?=(?!(?:for|while|if|with|try)\b)[\w(\[])"
    rf"|(?P<line>(?:[!?]|%(?!%)){_REST}|[\w.*]+(?:\(\))?\?\??(?=[ \t]*$))"
    rf"|[\w.,()\[\] \t]+=[ \t]*(?P<value>(?:!|%(?=\w)){_REST})"
    r")",
    re.MULTILINE,
)
# IPython takes these without their percent sign, in a cell of one line.
_AUTOMAGIC = re.compile(
    r"\s*((?:cat|cd|conda|cp|env|history|ll|load_ext|ls|matplotlib|mkdir|mv|pip|pylab|reset|rm"
    r"|rmdir|run|timeit|who|whos)[ \t]+(?![ \t=(,#]|[-+*/]=)[^\n]+|ls|pwd|whos)\s*"
)
_RUNS_PYTHON = re.compile(r"%*(?:time|timeit|debug|memit|[lm]?prun|store)\b")
_INTERPOLATION = re.compile(r"\{[^{}]*\}|\$\w+")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_FIRST_INDENT = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)


class _Magic(NamedTuple):
    start: int
    end: int
    margin: str | None = None
    """For `%time`, which hides nothing: the indent of its line."""


def python_start(cell: str) -> int | None:
    """Where a cell's Python starts: after `%%time`, and nowhere if it cannot matter."""
    match = _CELL_MAGIC.match(cell)
    if match is None:
        return 0
    if match[2] in _PYTHON_CELL_MAGICS:
        return match.end()
    return 0 if _names_read(cell[match.start(1) :]) else None


def masked(cell: str) -> str:
    """The cell as Python for the analysis, to which a magic's result is unknown."""
    return _masked(cell, "_(", ")", shows_names=True)


def runnable(cell: str) -> str:
    """The cell as Python in which each magic does nothing and gives an empty list."""
    return _masked(cell, "[", "]", shows_names=False)


def skipped(cell: str, shows_names: bool) -> str:
    """A cell that does not parse, as a call of something unknown or as an empty list."""
    blank = blanked(cell)
    start, end = blank.find("  "), len(blank.rstrip("\n"))
    if start < 0 or end - start < 3:
        return blank
    inside = blank[start + 2 : end - 1]
    if shows_names:
        inside = _filled(inside, _names_in(cell))
    opening, closing = ("_(", ")") if shows_names else ("[ ", "]")
    return blank[:start] + opening + inside + closing + blank[end:]


def hidden(cell: str) -> list[str]:
    """The text of each magic that the analysis cannot see into."""
    return [cell[start:end] for start, end, margin in _magics(cell) if margin is None]


def _masked(cell: str, opening: str, closing: str, shows_names: bool) -> str:
    cell = _dedented(cell)
    edits = []
    for start, end, margin in _magics(cell):
        room = end - start - len(opening + closing)
        if margin is not None:
            text = ("\f" + margin).rjust(end - start)
        elif room < 0:
            text = "0" * (end - start)
        else:
            inside = blanked(cell[start + len(opening) : end - len(closing)])
            names = _names_read(cell[start:end]) if shows_names else []
            text = opening + _filled(inside, names) + closing
        edits.append(Edit(start, end, text))
    return spliced(cell, edits)


def _names_read(magic: str) -> list[str]:
    if runner := _RUNS_PYTHON.match(magic):
        code = magic[runner.end() :]
    else:
        # Of a cell magic, only the first line is interpolated.
        line = magic.partition("\n")[0] if magic.startswith("%%") else magic
        code = " ".join(_INTERPOLATION.findall(line))
    return _names_in(code)


def _names_in(code: str) -> list[str]:
    names = dict.fromkeys(_NAME.findall(code))
    return [name for name in names if name.isidentifier() and not keyword.iskeyword(name)]


def _filled(blank: str, names: list[str]) -> str:
    """Write the names into the blank lines, each where it first fits."""
    for name in names:
        blank = blank.replace(" " * (len(name) + 1), f"{name},", 1)
    return blank


def _magics(cell: str) -> Iterator[_Magic]:
    if match := _CELL_MAGIC.match(cell):
        yield _Magic(match.start(1), len(cell.rstrip()))
        return
    if match := _AUTOMAGIC.fullmatch(cell):
        yield _Magic(*match.span(1))
        return
    start = 0
    while start < len(cell):
        if (match := _MAGIC.match(cell, start)) and match.lastgroup:
            first, last = match.span(match.lastgroup)
            if match.lastgroup != "timed":
                yield _Magic(first, first + len(cell[first:last].rstrip()))
            elif _is_one_line(cell, last):
                yield _Magic(start, last, cell[start:first])
            start = last
        _, start = logical_line(cell, start)


def _is_one_line(cell: str, start: int) -> bool:
    """An open bracket does not continue a magic's line."""
    code = cell[start : logical_line(cell, start)[1]]
    return "\n" not in code.replace("\\\n", "").rstrip()


def indent(cell: str) -> str:
    """The indent of the first line of code, which IPython drops from the whole cell."""
    first = _FIRST_INDENT.search(cell)
    return first[1] if first else ""


def _dedented(cell: str) -> str:
    margin = indent(cell)
    return re.sub(f"(?m)^{margin}", margin[:-1] + "\f", cell) if margin else cell
