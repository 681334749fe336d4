"""A forgiving lexer. `tokenize` follows the running Python, and refuses Python 2 from 3.12 on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

STRING = (
    r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"""'
    r"|'''[^'\\]*(?:(?:\\[\s\S]|'(?!''))[^'\\]*)*'''"
    r'|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"'
    r"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'"
)
_TOKEN = re.compile(
    r"(?P<skip>#[^\n]*|\\\n)"
    rf"|(?P<string>[uUbBrRfF]{{0,2}}(?:{STRING}))"
    # A string that never ends is not tried again from each quote inside it.
    r"|(?P<broken>[\"'][^\n]*)"
    r"|(?P<number>0[xXoObB]\w+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?[jJlL]?)"
    r"|(?P<name>\w+)"
    r"|(?P<newline>\n)"
    r"|(?P<symbol><>|>>|[=!<>]=|\S)"
)
_OPENING = frozenset("([{")
_CLOSING = frozenset(")]}")


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    depth: int
    """How many brackets are open around it. A bracket is outside itself."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def logical_line(text: str, start: int) -> tuple[list[Token], int]:
    """The tokens of the logical line at `start`, and where the next one starts."""
    tokens: list[Token] = []
    depth = 0
    for match in _TOKEN.finditer(text, start):
        kind, word = match.lastgroup or "", match[0]
        if kind == "newline":
            if depth == 0:
                return tokens, match.end()
        elif kind != "skip":
            if word in _CLOSING and depth:
                depth -= 1
            tokens.append(Token(kind, word, match.start(), depth))
            if word in _OPENING:
                depth += 1
    return tokens, len(text)


def logical_lines(text: str) -> Iterator[list[Token]]:
    start = 0
    while start < len(text):
        tokens, start = logical_line(text, start)
        if tokens:
            yield tokens
