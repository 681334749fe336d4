"""Places in a text, and changes to it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

LINE_ENDING = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class SourceError(Exception):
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


def line_end(text: str, offset: int) -> int:
    found = text.find("\n", offset)
    return len(text) if found < 0 else found


def line_starts(text: str) -> list[int]:
    """Where each line starts, then one entry past the end. A form feed ends no line."""
    return list(accumulate([len(line) + 1 for line in text.split("\n")], initial=0))


def blanked(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def in_order(edits: Iterable[Edit], text: str) -> list[Edit]:
    """Sort the edits, and shrink each to what it really changes in `text`."""
    ordered: list[Edit] = []
    reached = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if not 0 <= edit.start <= edit.end <= len(text):
            raise SourceError("an edit lies outside the text")
        if edit.start < reached:
            raise SourceError("two edits overlap", text.count("\n", 0, edit.start) + 1)
        reached = edit.end
        ordered += _changed_lines(text[edit.start : edit.end], edit)
    return ordered


def _changed_lines(old: str, edit: Edit) -> Iterator[Edit]:
    """A line that stays inside an edit keeps its own bytes and its own ending."""
    if "\n" not in old:
        if old != edit.text:
            yield edit
        return
    from difflib import SequenceMatcher

    before, after = _LINE.findall(old), _LINE.findall(edit.text)
    starts = list(accumulate(map(len, before), initial=edit.start))
    for kind, first, last, new_first, new_last in SequenceMatcher(
        None, before, after
    ).get_opcodes():
        if kind == "replace" and last - first == new_last - new_first:
            for row, line in enumerate(after[new_first:new_last], first):
                yield Edit(starts[row], starts[row + 1], line)
        elif kind != "equal":
            yield Edit(starts[first], starts[last], "".join(after[new_first:new_last]))


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order."""
    pieces = []
    reached = 0
    for edit in edits:
        pieces += [text[reached : edit.start], edit.text]
        reached = edit.end
    return "".join([*pieces, text[reached:]])
