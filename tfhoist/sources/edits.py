"""Places in a text, and changes to it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

LINE_ENDING = re.compile(r"\r\n|\r|\n")


class Refusal(Exception):
    """Why a text cannot be read or edited. `Source` adds the path and the place."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause, line)
        self.cause = cause
        self.line = line


@dataclass(frozen=True)
class Edit:
    """Put `text` in the place of `Source.text[start:end]`. Its lines end in "\\n"."""

    start: int
    end: int
    text: str


class Location(NamedTuple):
    """A place as the user's editor counts it, from 1. In a notebook, within the cell."""

    line: int
    column: int
    cell: int | None = None


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def line_starts(text: str) -> list[int]:
    """Where each line starts, then one entry past the end. A form feed ends no line."""
    return list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))


def blanked(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def in_order(edits: Iterable[Edit], text: str) -> list[Edit]:
    """Sort the edits, and shrink each to what it really changes in `text`."""
    ordered = []
    reached = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if not 0 <= edit.start <= edit.end <= len(text):
            raise Refusal("an edit lies outside the text")
        if edit.start < reached:
            raise Refusal("two edits overlap", text.count("\n", 0, edit.start) + 1)
        reached = edit.end
        old, new = text[edit.start : edit.end], edit.text
        if old != new:
            # Whole lines only: a line that stays keeps its own ending.
            head = commonprefix([old, new]).rfind("\n") + 1
            same = commonprefix([old[head:][::-1], new[head:][::-1]])
            tail = same.rfind("\n") + 1
            ordered.append(Edit(edit.start + head, edit.end - tail, new[head : len(new) - tail]))
    return ordered


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order."""
    pieces = []
    reached = 0
    for edit in edits:
        pieces += [text[reached : edit.start], edit.text]
        reached = edit.end
    return "".join([*pieces, text[reached:]])
