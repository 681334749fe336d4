"""One file, as the later stages see it: Python 3 text, with a way back to the file's own bytes."""

from __future__ import annotations

import ast
import os
import re
import stat
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tfhoist.errors import FileError
from tfhoist.sources.edits import Edit, Location, SourceError, in_order, line_starts, spliced
from tfhoist.sources.languages import language_of
from tfhoist.sources.script import Script
from tfhoist.sources.suppressions import (
    JAVA_COMMENT,
    PYTHON_COMMENT,
    XML_COMMENT,
    find_suppressions,
)
from tfhoist.sources.syntax import explained, offset_in, parse_python3

if TYPE_CHECKING:
    from tfhoist.sources.notebook import Notebook
    from tfhoist.sources.python2 import Masks

MAX_FILE_BYTES = 200_000_000
MAX_CODE_CHARACTERS = 5_000_000
# The one Python 2 statement that Python 3 parses, as a shift.
_REDIRECTED_PRINT = re.compile(r"print[ \t]*>>")


class MalformedFile(FileError):
    """The fault is in the file's own bytes, so every run finds it again."""


class Source:
    """Offsets count characters in `text`. Only "\\n" ends a line there: avoid `splitlines`."""

    def __init__(self, path: Path, data: bytes, parses_later: bool = False) -> None:
        """With `parses_later`, a script is parsed only once something needs that. Its Python 2 is
        not masked until then, and if it does not parse, its tree is empty."""
        self.path = Path(os.path.abspath(path))
        self.data = data
        # A script that the user names may have any suffix, or none.
        self.language = language_of(self.path.name) or "python"
        self.is_notebook = self.language == "notebook"
        self.is_python = self.language in ("python", "notebook")
        self._is_python2 = self._is_broken = False
        self._is_waiting = parses_later and self.language == "python"
        self.skipped_cells: dict[int, str] = {}
        """Why each was left out, by its number."""
        self._masks: Masks | None = None
        self._file: Script | Notebook
        try:
            if self.is_notebook:
                from tfhoist.sources import notebook

                self._file = notebook.Notebook(data)
            else:
                self._file = Script(data, self.language)
            self.text = self._file.text
            if len(self.text) > MAX_CODE_CHARACTERS:
                raise SourceError(f"is too large (the limit is {MAX_CODE_CHARACTERS:,} characters)")
            self._unclaimed_tree: ast.Module | None = (
                self._parse_what_parses() if self.is_python and not self._is_waiting else None
            )
        except SourceError as refusal:
            raise self._error(refusal) from None

    def __repr__(self) -> str:
        return f"<Source {self.path}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and (self.path, self.data) == (other.path, other.data)

    def __hash__(self) -> int:
        return hash((self.path, self.data))

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_unclaimed_tree": None}

    @property
    def is_python2(self) -> bool:
        self._catch_up()
        return self._is_python2

    @property
    def is_broken(self) -> bool:
        """Whether it turned out not to parse. Only with `parses_later` is that no error."""
        self._catch_up()
        return self._is_broken

    def _catch_up(self) -> None:
        if self._is_waiting:
            try:
                self._unclaimed_tree = self._first_parse()
            except SourceError:
                self._is_broken = True
            self._is_waiting = False

    @property
    def notices(self) -> list[str]:
        """What of the file is passed over."""
        if not isinstance(self._file, Script) and (language := self._file.other_language):
            return [f"skipped, since its language is {language} and not Python"]
        return [f"a cell was skipped: {cause}" for cause in self.skipped_cells.values()]

    def prose(self) -> Iterable[tuple[int, str]]:
        """A notebook's text cells, each with its number."""
        return () if isinstance(self._file, Script) else self._file.prose()

    def _parse_what_parses(self) -> ast.Module:
        try:
            return self._first_parse()
        except SourceError:
            if isinstance(self._file, Script):
                raise
        from tfhoist.sources.broken_cells import broken_cells

        broken = broken_cells(self._file)
        self.skipped_cells = {cell: self._error(error).message for cell, error in broken.items()}
        self._file.skip(set(broken))
        self.text = self._file.text
        return self._first_parse()

    def _first_parse(self) -> ast.Module:
        try:
            tree = parse_python3(self.text)
        except SyntaxError as error:
            return self._parse_as_python2(error)
        if self._file.declares_python2 or (
            _REDIRECTED_PRINT.search(self.text) and any(map(_shifts_print, ast.walk(tree)))
        ):
            with suppress(SourceError):
                return self._parse_as_python2(SyntaxError())
        return tree

    def _parse_as_python2(self, python3_error: SyntaxError) -> ast.Module:
        from tfhoist.sources.python2 import mask
        from tfhoist.sources.python2_tree import Python2Tree

        masks = mask(self.text)
        try:
            tree = Python2Tree(masks)
        except SyntaxError as python2_error:
            # The dialect that reads further is the one that the file was meant in.
            error = max(python3_error, python2_error, key=lambda error: error.lineno or 0)
            raise explained(error, self.text) from None
        if tree.has_python3_syntax and (tree.mixes_tabs or not masks.only_names):
            raise explained(python3_error, self.text)
        self.text, self._masks = masks.text, masks
        self._is_python2 = not tree.has_python3_syntax
        return tree.module

    def parse(self) -> ast.Module:
        """A tree that nobody else holds. `python2` lists the shapes that Python 2 takes in it.

        The tree of a file that is not Python is empty.
        """
        if not self.is_python or self.is_broken:
            return ast.Module([], [])
        tree, self._unclaimed_tree = self._unclaimed_tree, None
        if tree is not None:
            return tree
        try:
            if self._masks is None:
                return parse_python3(self.text)
            from tfhoist.sources.python2_tree import Python2Tree

            return Python2Tree(self._masks).module
        except SourceError as refusal:
            raise self._error(refusal) from None

    @cached_property
    def _starts(self) -> Sequence[int]:
        return array("i", line_starts(self.text))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def offset(self, lineno: int, col_offset: int) -> int:
        """The offset of a line and a UTF-8 byte column from the tree."""
        return offset_in(self.text, self._starts, lineno, col_offset)

    def spelling(self, start: int, end: int) -> str:
        """That stretch as the user wrote it, without masks."""
        return self._file.spelled[start:end]

    def locate(self, offset: int) -> Location:
        line = self.line_at(offset)
        return self._file.locate(line, offset - self._starts[line - 1] + 1)

    def line_text(self, offset: int) -> str:
        """The user's line around an offset, without its ending."""
        line = self.line_at(offset)
        return self.spelling(self._starts[line - 1], self._starts[line] - 1)

    def suppressions(self) -> dict[int, frozenset[str] | None]:
        """The rules that a comment silences, or None for all, by line of `text`."""
        other = XML_COMMENT if self.language == "maven" else JAVA_COMMENT
        return find_suppressions(self.text, PYTHON_COMMENT if self.is_python else other)

    def is_silenced(self, rule: str, first_line: int, last_line: int) -> bool:
        """Whether a comment on one of these lines of `text` silences the rule."""
        return any(
            first_line <= line <= last_line and (rules is None or rule in rules)
            for line, rules in self._suppressions.items()
        )

    @cached_property
    def _suppressions(self) -> dict[int, frozenset[str] | None]:
        return self.suppressions()

    def edited(self, edits: Iterable[Edit]) -> Source:
        """The file after these edits, in memory."""
        try:
            data = self._file.edited(in_order(edits, self._file.spelled))
        except SourceError as refusal:
            cause = self._error(refusal).message
            raise FileError(self.path, f"cannot be fixed: {cause}") from None
        try:
            result = Source(self.path, data)
        except FileError as error:
            raise FileError(self.path, f"the fix would break it: {error.message}") from None
        for cell in sorted(result.skipped_cells.keys() - self.skipped_cells.keys()):
            raise FileError(self.path, f"the fix would break it: {result.skipped_cells[cell]}")
        if result.is_python2 and not self.is_python2:
            raise FileError(self.path, "the fix would break it: the result is not Python 3")
        if self.is_python2 and not result.is_python2:
            # The edits took away all that told the dialect, but Python 2 still has to run it.
            with suppress(SourceError):
                result._unclaimed_tree = result._parse_as_python2(SyntaxError())
            if not result.is_python2:
                raise FileError(self.path, "the fix would break it: the result is not Python 2")
        return result

    def _error(self, refusal: SourceError) -> FileError:
        if refusal.line is None:
            return MalformedFile(self.path, refusal.cause)
        line, _, cell = self._file.locate(refusal.line, 1)
        place = f"line {line}" if cell is None else f"cell {cell}, line {line}"
        return MalformedFile(self.path, f"{refusal.cause} ({place})")


@dataclass(frozen=True)
class Change:
    before: Source
    after: Source


def read_source(path: Path, parses_later: bool = False) -> Source:
    path = Path(os.path.abspath(path))
    return Source(path, read_bytes(path), parses_later)


def read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FileError(path, "is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise FileError(path, f"is too large (the limit is {MAX_FILE_BYTES:,} bytes)")
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, error: OSError) -> FileError:
    if isinstance(error, FileNotFoundError):
        return FileError(path, "no such file or folder")
    return FileError(path, f"cannot be read: {(error.strerror or str(error)).lower()}")


def notebook_script(source: Source) -> str:
    """A notebook as a script, to be saved as UTF-8, with the line numbers of `source.text`.

    Magics and shell lines do nothing in it. Python 2 stays Python 2.
    """
    from tfhoist.sources import notebook

    if not isinstance(source._file, notebook.Notebook):
        raise FileError(source.path, "is not a notebook")
    # Any cell may import from __future__, but a script may only do so at its top.
    features = set()
    edits = []
    for node in source.parse().body:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            features |= {alias.name for alias in node.names}
            start = source.offset(node.lineno, node.col_offset)
            end = source.offset(node.end_lineno or 0, node.end_col_offset or 0)
            edits.append(Edit(start, end, "(" + "\n" * source.text.count("\n", start, end) + ")"))
    top = "".join(f"from __future__ import {feature}; " for feature in sorted(features))
    top += "display = lambda *values, **options: None"
    cells = spliced(source._file.as_python(to_run=True), edits).removeprefix(notebook.PREAMBLE)
    return f"# coding: utf-8\n{top}\n{cells}"


def _shifts_print(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and getattr(node.left, "id", None) == "print"
