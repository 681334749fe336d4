"""`ast.parse`, made quiet and bounded."""

from __future__ import annotations

import ast
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from tfhoist.sources.edits import SourceError, line_starts

MAX_NESTING = 2_000
_TOO_SHORT_TO_CRASH = 20_000
_LONGEST_LINE_LOOKED_AT = 300
_TOO_DEEP = f"is nested too deeply (the limit is {MAX_NESTING:,} levels)"
# The Python that brought each in, and how its line looks.
_NEWER_SYNTAX = (
    ((3, 11), r"^\s*except\s*\*"),
    ((3, 12), r"^\s*type\s+\w+\s*(\[.*\]\s*)?="),
    ((3, 12), r"^\s*((async\s+)?def|class)\s+\w+\s*\["),
    # An f-string with its own quotes, a backslash or a line break inside a field.
    ((3, 12), r"""(?i)\b(f|fr|rf)(["'])((?!\2).)*\{[^{}]*(\\|\2.*\}|(?<=\{)\s*$)"""),
    ((3, 14), r"""(?i)(?<![\w"'\\])(t|tr|rt)(["']).*\2"""),
    ((3, 14), r"^\s*except\s+[\w.]+(\s*,\s*[\w.]*[A-Z][\w.]*)+\s*:"),
)


def explained(error: SyntaxError, text: str) -> SourceError:
    lines = text.split("\n")
    line = lines[min(error.lineno or 1, len(lines)) - 1][:_LONGEST_LINE_LOOKED_AT]
    running = sys.version_info[:2]
    for version, pattern in _NEWER_SYNTAX:
        if version > running and re.search(pattern, line):
            needed = ".".join(map(str, version))
            cause = (
                f"this looks like syntax of Python {needed}, and tfhoist runs on Python "
                f"{running[0]}.{running[1]}: install tfhoist in Python {needed} or newer"
            )
            return SourceError(cause, error.lineno)
    # The lines that Python's message names are those of the joined text, not of a cell.
    cause = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
    return SourceError(f"syntax error: {cause}", error.lineno)


def parse_python3(text: str) -> ast.Module:
    """Raises SyntaxError, or SourceError for a text that is nested too deeply."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text) if len(text) < _TOO_SHORT_TO_CRASH else _parse_guarded(text)
    except (RecursionError, MemoryError):
        raise SourceError(_TOO_DEEP) from None
    except ValueError as error:
        raise SourceError(f"cannot be parsed: {error}") from None
    _refuse_deep_nesting(module, text)
    return module


def _parse_guarded(text: str) -> ast.Module:
    """Before Python 3.12, only the recursion limit keeps `ast` from overflowing the C stack."""
    with _ordinary_recursion_limit():
        if sys.version_info < (3, 11):
            # There `ast` ignores the limit, but the symbol table does not.
            import symtable

            with suppress(SyntaxError):
                symtable.symtable(text, "<source>", "exec")
        return ast.parse(text)


@contextmanager
def _ordinary_recursion_limit() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    frames, frame = 0, sys._getframe()
    while frame.f_back:
        frames, frame = frames + 1, frame.f_back
    # A frame that is called from C counts more than once.
    sys.setrecursionlimit(min(limit, 1000 + 4 * frames))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _refuse_deep_nesting(module: ast.Module, text: str) -> None:
    """A level takes a character at least, so only the few long nodes need a look inside."""
    if len(text) <= MAX_NESTING:
        return
    starts = line_starts(text)
    pending: list[tuple[Any, int]] = [(node, 1) for node in module.body]
    while pending:
        node, depth = pending.pop()
        if hasattr(node, "lineno"):
            if depth > MAX_NESTING:
                raise SourceError(_TOO_DEEP, node.lineno)
            first = (getattr(node, "decorator_list", None) or [node])[0].lineno
            if depth + starts[node.end_lineno] - starts[first - 1] <= MAX_NESTING:
                continue
        pending += [(child, depth + 1) for child in ast.iter_child_nodes(node)]


def offset_in(text: str, starts: Sequence[int], lineno: int, col_offset: int) -> int:
    """Turn `ast`'s line and UTF-8 byte column into an offset in characters."""
    start = starts[lineno - 1]
    if text.isascii():
        return start + col_offset
    return start + len(text[start : start + col_offset].encode()[:col_offset].decode())
