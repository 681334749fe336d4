"""`--format text`: each finding with its code, a caret and a help line."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from tfhoist.errors import FileError
from tfhoist.findings import Finding, Place, Repair

Line = list[tuple[str, str]]
"""Pieces of text, each with a style of rich's."""

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MAX_CODE = 160
_MAX_CHAIN = 8
_GUTTER = "bold blue"


def shown_path(path: Path) -> str:
    """Relative to the working folder where it lies inside it."""
    working = Path.cwd()
    return (path.relative_to(working) if path.is_relative_to(working) else path).as_posix()


def shown_place(place: Place) -> str:
    cell = f":cell {place.cell}" if place.cell else ""
    return f"{shown_path(place.path)}{cell}:{place.line}:{place.column}"


def show(lines: Iterable[Line], stream: TextIO | None = None) -> None:
    """Write lines, in colour only on a terminal. The user's text cannot steer the terminal."""
    stream = stream or sys.stdout
    safe = [[(_printable(text, stream), style) for text, style in line] for line in lines]
    if not stream.isatty() or os.environ.get("NO_COLOR"):
        stream.write("".join("".join(text for text, _ in line) + "\n" for line in safe))
        stream.flush()
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream, soft_wrap=True)
    for line in safe:
        console.print(Text.assemble(*line))


def _printable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return _CONTROL.sub("?", text).encode(encoding, "replace").decode(encoding)


def error_lines(errors: Iterable[FileError], notices: Iterable[str] = ()) -> Iterator[Line]:
    for error in errors:
        yield [("error", "bold red"), (f": {shown_path(error.path)}: {error.message}", "")]
    for notice in notices:
        yield [("note", "bold yellow"), (f": {notice}", "")]


def finding_lines(finding: Finding, label: str | None = None) -> Iterator[Line]:
    place = finding.place
    pad = " " * len(str(place.line))
    mark = label or ("[*]" if finding.fix == "safe" else "")
    yield [
        (finding.rule, "bold green" if label else "bold red"),
        (mark and f" {mark}", "cyan"),
        (f" {finding.message}", "bold"),
    ]
    yield [(f"{pad}--> ", _GUTTER), (shown_place(place), "")]
    code, offset, width = _excerpt(place)
    yield [(f"{pad} |", _GUTTER)]
    yield [(f"{place.line} | ", _GUTTER), (code, "")]
    yield [(f"{pad} | ", _GUTTER), (" " * offset + "^" * width, "bold red")]
    notes = [note for note in (finding.loop, *finding.chain) if note]
    if len(notes) > _MAX_CHAIN:
        notes = [*notes[: _MAX_CHAIN // 2], *notes[-_MAX_CHAIN // 2 :]]
    for note in notes:
        yield [(f"{pad} = ", _GUTTER), (f"{shown_place(note.place)}: {note.text}", "")]
    if finding.reason:
        heading = "unsafe fix" if finding.fix else "no fix"
        yield [(heading, "bold yellow"), (f": {finding.reason}", "")]
    yield [("help", "bold cyan"), (f": {finding.advice}", "")]
    yield []


def _excerpt(place: Place) -> tuple[str, int, int]:
    """The line as it is shown, and where the caret starts and how wide it is."""
    text = place.line_text.rstrip()
    first = place.column - 1
    last = place.end_column - 1 if place.end_line == place.line else len(text)
    cut = max(0, first - _MAX_CODE // 2) if len(text) > _MAX_CODE else 0
    text, first, last = text[cut : cut + _MAX_CODE], first - cut, last - cut
    offset = _width(text[:first])
    return text.expandtabs(4), offset, max(_width(text[:last]) - offset, 1)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text.expandtabs(4))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def check_summary(findings: Sequence[Finding], files: int, has_errors: bool) -> Line:
    if not findings:
        where = "the files that could be read" if has_errors else counted(files, "file")
        return [(f"No findings in {where}.", "")]
    safe = sum(finding.fix == "safe" for finding in findings)
    fixable = f" [*] `tfhoist fix` repairs {safe}." if safe else ""
    return [(f"{counted(len(findings), 'finding')}.{fixable}{_unsafe_hint(findings)}", "")]


def fix_summary(repair: Repair, is_dry_run: bool, allows_unsafe: bool) -> Line:
    if not repair.fixed and not repair.left:
        return check_summary((), repair.original.files_checked, bool(repair.errors))
    verb = "Would fix" if is_dry_run else "Fixed"
    done = (
        f"{verb} {counted(len(repair.fixed), 'finding')} in {counted(len(repair.changes), 'file')}"
    )
    left = f"{len(repair.left) or 'none'} left.{'' if allows_unsafe else _unsafe_hint(repair.left)}"
    return [(f"{done if repair.fixed else 'Fixed nothing'}; {left}", "")]


def _unsafe_hint(findings: Sequence[Finding]) -> str:
    unsafe = sum(finding.fix == "unsafe" for finding in findings)
    return f" `--unsafe-fixes` allows {counted(unsafe, 'fix', 'fixes')} more." if unsafe else ""


def patch_lines(patch: bytes) -> Iterator[Line]:
    styles = {"+": "green", "-": "red", "@": "cyan"}
    for line in patch.decode(errors="replace").removesuffix("\n").split("\n"):
        is_heading = line.startswith(("+++", "---"))
        yield [(line.rstrip("\r"), "bold" if is_heading else styles.get(line[:1], ""))]
