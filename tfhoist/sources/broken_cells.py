"""The cells of a notebook that do not parse. Jupyter runs the others all the same."""

from __future__ import annotations

from collections.abc import Callable

from tfhoist.sources.edits import SourceError
from tfhoist.sources.notebook import Notebook
from tfhoist.sources.python2 import mask
from tfhoist.sources.python2_tree import Python2Tree
from tfhoist.sources.syntax import explained, parse_python3


def broken_cells(notebook: Notebook) -> dict[int, SourceError]:
    """By the cell's number, in the dialect that reads more cells. The kernel's wins a tie."""
    dialects = [_failures(notebook, parse_python3), _failures(notebook, _parse_python2)]
    if notebook.declares_python2:
        dialects.reverse()
    return min(dialects, key=len)


def _failures(notebook: Notebook, parse: Callable[[str], object]) -> dict[int, SourceError]:
    failures = {}
    for number, first_line, text in notebook.cell_texts():
        try:
            parse(text)
        except (SyntaxError, SourceError) as error:
            failure = explained(error, text) if isinstance(error, SyntaxError) else error
            line = min(failure.line or 1, text.count("\n"))
            failures[number] = SourceError(failure.cause, first_line + line - 1)
    return failures


def _parse_python2(text: str) -> None:
    if Python2Tree(mask(text)).has_python3_syntax:
        raise SyntaxError("this is Python 3, in a notebook of Python 2")
