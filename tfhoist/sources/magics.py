"""IPython's additions to Python, masked with text of the same length.

!ls data              _(     )           a call of something unknown
files = %sx ls        files = _(   )
tf.add?               _(    )
%time y = f(x)        00000;y = f(x)     the timed statement stays in view
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from tfhoist.sources.edits import Edit, blanked, spliced
from tfhoist.sources.lexer import logical_line

_PYTHON_CELL_MAGICS = {"time", "capture", "prun"}
# Colab lets comments such as `#@title` stand above a cell magic.
_CELL_MAGIC = re.compile(r"(?:\s|#[^\r\n]*[\r\n])*%%(\w+)[^\r\n]*(?:\r\n|\r|\n)?")
_REST = r"(?:[^\\\n]|\\\n?)*"
_MAGIC = re.compile(
    r"[ \t]*(?:"
    r"(?P<timed>%time )(?= *(?!(?:for|while|if|with|try)\b)[\w(\[])"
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
_FIRST_INDENT = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)


def python_start(cell: str) -> int | None:
    """Where a cell's Python starts: after `%%time`, and nowhere after `%%bash`."""
    match = _CELL_MAGIC.match(cell)
    if match is None:
        return 0
    return match.end() if match[1] in _PYTHON_CELL_MAGICS else None


def masked(cell: str) -> str:
    """The cell as Python for the analysis, to which a magic's result is unknown."""
    return _masked(cell, "_(", ")")


def runnable(cell: str) -> str:
    """The cell as Python in which each magic does nothing and gives an empty list."""
    return _masked(cell, "[", "]")


def _masked(cell: str, opening: str, closing: str) -> str:
    edits = []
    for kind, start, end in _magics(cell):
        room = end - start - len(opening + closing)
        if kind == "timed":
            text = "00000;"
        elif room < 0:
            text = "0" * (end - start)
        else:
            text = opening + blanked(cell[start + len(opening) :][:room]) + closing
        edits.append(Edit(start, end, text))
    return _dedented(spliced(cell, edits))


def _magics(cell: str) -> Sequence[tuple[str, int, int]]:
    if match := _AUTOMAGIC.fullmatch(cell):
        return [("line", *match.span(1))]
    found = []
    start = 0
    while start < len(cell):
        if (match := _MAGIC.match(cell, start)) and match.lastgroup:
            kind = match.lastgroup
            found.append((kind, match.start(kind), match.start(kind) + len(match[kind].rstrip())))
            start = match.end()
        _, start = logical_line(cell, start)
    return found


def _dedented(cell: str) -> str:
    """IPython drops an indent that the whole cell has. A form feed resets Python's column."""
    first = _FIRST_INDENT.search(cell)
    if first is None or not first[1]:
        return cell
    return re.sub(f"(?m)^{first[1]}", first[1][:-1] + "\f", cell)
