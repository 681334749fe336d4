"""Change a notebook's multi-line strings inside its JSON text, and leave all else as written."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from tfhoist.sources.edits import Edit, spliced

JsonPath = tuple[str | int, ...]

_GAP = re.compile(r"[\s,:]*")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_decode = json.JSONDecoder().raw_decode


class _Span(NamedTuple):
    start: int
    end: int


def with_new_texts(document: str, texts: Mapping[JsonPath, str]) -> str:
    """Each path leads to a string, or to a list of strings that holds one for each line."""
    ascii_only = document.isascii()
    edits = [
        _rewritten(document, span, text, ascii_only)
        for span, text in _find(document, _skip(document, 0), texts)
    ]
    return spliced(document, sorted(edits, key=lambda edit: edit.start))


def without_items(document: str, paths: Collection[JsonPath]) -> str:
    """Each path leads to an item of a list that keeps at least one other."""
    for *holder, index in sorted(paths, reverse=True):
        start = _skip(document, 0)
        for key in holder:
            start = _members(document, start)[key].start
        items = list(_members(document, start).values())
        at = int(index)
        cut = (items[at - 1].end, items[at].end) if at else (items[0].start, items[1].start)
        document = spliced(document, [Edit(*cut, "")])
    return document


def _find(document: str, start: int, texts: Mapping[JsonPath, str]) -> Iterator[tuple[_Span, str]]:
    members = _members(document, start)
    for key in {path[0] for path in texts}:
        below = {path[1:]: text for path, text in texts.items() if path[0] == key}
        if () in below:
            yield members[key], below[()]
        else:
            yield from _find(document, members[key].start, below)


def _members(document: str, start: int) -> dict[str | int, _Span]:
    """Where each value lies in the object or the list that opens at `start`."""
    members: dict[str | int, _Span] = {}
    at = _skip(document, start + 1)
    while document[at] not in "]}":
        key: str | int = len(members)
        if document[start] == "{":
            key, at = _decode(document, at)
            at = _skip(document, at)
        _, end = _decode(document, at)
        members[key] = _Span(at, end)
        at = _skip(document, end)
    return members


def _skip(document: str, at: int) -> int:
    gap = _GAP.match(document, at)
    return gap.end() if gap else at


def _rewritten(document: str, value: _Span, text: str, ascii_only: bool) -> Edit:
    is_list = document[value.start] == "["
    items = list(_members(document, value.start).values()) if is_list else [value]
    # Writers differ in what they escape (Colab writes "<" as \u003c), so follow this one.
    characters = [c for s, e in items for c in _CHARACTER.findall(document[s + 1 : e - 1])]
    decoded = [json.loads(f'"{character}"') for character in characters]
    spellings = dict(zip(decoded, characters, strict=True))
    old_lines = {}
    reached = 0
    for line in _LINE.findall("".join(decoded)):
        old_lines[line] = "".join(characters[reached : reached + len(line)])
        reached += len(line)

    def escaped(line: str) -> str:
        return old_lines.get(line) or "".join(
            spellings.get(c) or json.dumps(c, ensure_ascii=ascii_only)[1:-1] for c in line
        )

    lines = [escaped(line) for line in _LINE.findall(text)]
    if not is_list:
        return Edit(value.start, value.end, '"' + "".join(lines) + '"')
    if not lines:
        return Edit(value.start, value.end, "[]")
    if len(items) > 1:
        separator = document[items[0].end : items[1].start]
    else:
        separator = "," + document[value.start + 1 : items[0].start]
    return Edit(items[0].start, items[-1].end, separator.join(f'"{line}"' for line in lines))
