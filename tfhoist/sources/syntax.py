"""`ast.parse`, made quiet and bounded."""

from __future__ import annotations

import ast
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from tfhoist.sources.edits import Refusal, line_starts

MAX_NESTING = 2_000
_TOO_SHORT_TO_CRASH = 20_000
_TOO_DEEP = f"is nested too deeply (the limit is {MAX_NESTING:,} levels)"


def parse_python3(text: str) -> ast.Module:
    """Raises SyntaxError, or Refusal for a text that is nested too deeply."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text) if len(text) < _TOO_SHORT_TO_CRASH else _parse_guarded(text)
    except (RecursionError, MemoryError):
        raise Refusal(_TOO_DEEP) from None
    except ValueError as error:
        raise Refusal(f"cannot be parsed: {error}") from None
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
                raise Refusal(_TOO_DEEP, node.lineno)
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
