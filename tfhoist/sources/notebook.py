"""A Jupyter notebook: its code cells as one text, and edits made in its own JSON."""

from __future__ import annotations

import codecs
import json
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tfhoist.sources import magics
from tfhoist.sources.edits import LINE_ENDING, Edit, Location, SourceError, spliced, with_newlines
from tfhoist.sources.json_text import JsonPath, with_new_texts, without_items
from tfhoist.sources.lexer import logical_lines
from tfhoist.sources.script import refuse_binary

# Two empty lines come first, where `notebook_script` puts what a script needs at its top.
PREAMBLE = "\n\n"
_EMPTIED = "# This cell's code is no longer needed."
_PYTHON = re.compile(r"python|pyspark", re.IGNORECASE)
# A kernel's name is the user's choice, so only these tell of another language.
_OTHER_KERNEL = re.compile(
    r"(swift|ir|r|julia|scala|almond|spylon|spark(r|r?kernel)?|java|kotlin|groovy|clojure|bash"
    r"|x?cpp|c|go|gophernotes|rust|octave|matlab|javascript|nodejs|deno|ruby|lua|itorch|haskell)"
    r"[-.\d]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Cell:
    number: int
    """From 1, among cells of every kind."""
    address: JsonPath
    header: str
    """A first line such as `%%time`. It is kept out of the text, so nothing is put above it."""
    body: str
    start: int
    first_line: int

    @property
    def code(self) -> str:
        """The body with its last line ended."""
        return with_newlines(self.body).removesuffix("\n") + "\n"


class Notebook:
    """An empty line follows each cell, so one cell's end and the next one's start differ."""

    def __init__(self, data: bytes) -> None:
        refuse_binary(data)
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        try:
            self._json = data.decode("utf-8-sig")
            document = json.loads(self._json) if self._json.strip() else {"cells": []}
            language, version = _kernel(document)
            self.other_language = None if _PYTHON.search(language) else language
            sources = [] if self.other_language else list(_code_cells(document))
            self.declares_python2 = version.startswith("2")
        except UnicodeDecodeError:
            raise SourceError("cannot be decoded as UTF-8, which a notebook must be") from None
        except (ValueError, RecursionError) as error:
            raise SourceError(f"is not a notebook: its JSON is broken ({error})") from None
        except (AttributeError, LookupError, TypeError):
            raise SourceError("is not a notebook: it holds no well-formed list of cells") from None
        self._cells: list[_Cell] = []
        start, line = len(PREAMBLE), len(PREAMBLE) + 1
        for number, address, source in sources:
            if (split := magics.python_start(source)) is not None:
                cell = _Cell(number, address, source[:split], source[split:], start, line)
                self._cells.append(cell)
                start += len(cell.code) + 1
                line += cell.code.count("\n") + 1
        self._skipped: Collection[int] = ()
        self.spelled = PREAMBLE + "".join(cell.code + "\n" for cell in self._cells)
        self.text = self.as_python(to_run=False)

    def cell_texts(self) -> Iterator[tuple[int, int, str]]:
        """Each cell's number, its first line in `text`, and its Python."""
        return ((cell.number, cell.first_line, magics.masked(cell.code)) for cell in self._cells)

    def skip(self, numbers: Collection[int]) -> None:
        """Leave these cells out of `text`, and refuse to edit them."""
        self._skipped = numbers
        self.text = self.as_python(to_run=False)

    def as_python(self, to_run: bool) -> str:
        """For the analysis or for the interpreter. Either way, each character keeps its place."""

        def translated(cell: _Cell) -> str:
            if cell.number in self._skipped:
                return magics.skipped(cell.code, shows_names=not to_run)
            return magics.runnable(cell.code) if to_run else magics.masked(cell.code)

        return PREAMBLE + "".join(translated(cell) + "\n" for cell in self._cells)

    def locate(self, line: int, column: int) -> Location:
        if not self._cells:
            return Location(1, 1, 1)
        index = bisect_right(self._cells, line, key=lambda cell: cell.first_line)
        cell = self._cells[max(index - 1, 0)]
        above = len(LINE_ENDING.findall(cell.header))
        return Location(max(line - cell.first_line, 0) + above + 1, column, cell.number)

    def edited(self, edits: Sequence[Edit]) -> bytes:
        if not edits:
            return self._bom + self._json.encode()
        by_cell: dict[_Cell, list[Edit]] = {}
        for edit in self._within_blocks(edits):
            text = edit.text
            for cell in self._cells_of(edit):
                size = len(cell.code)
                start, end = (min(max(at - cell.start, 0), size) for at in (edit.start, edit.end))
                by_cell.setdefault(cell, []).append(Edit(start, end, text))
                # The first cell takes all the new text, and the others only lose lines.
                text = ""
        for cell, inside in by_cell.items():
            if cell.number in self._skipped:
                raise SourceError(
                    "an edit would change a cell that does not parse", cell.first_line
                )
            if not _stands_alone(cell.code, spliced(cell.code, inside)):
                raise SourceError(
                    "an edit would spread a statement over two cells", cell.first_line
                )
        texts = {cell.address: _edited_cell(cell, inside) for cell, inside in by_cell.items()}
        emptied = [
            c for c in by_cell if c.body.strip() and texts[c.address].strip() == c.header.strip()
        ]
        texts.update({cell.address: cell.header + _EMPTIED for cell in emptied})
        removed = [cell.address[:-1] for cell in emptied if self._can_remove(cell, emptied)]
        document = without_items(with_new_texts(self._json, texts), removed)
        data = self._bom + document.encode("utf-8", "backslashreplace")
        if Notebook(data)._hidden() != self._hidden():
            raise SourceError("an edit would change a magic or a shell line")
        return data

    def _can_remove(self, cell: _Cell, emptied: list[_Cell]) -> bool:
        """A magic or a tag still does something, and a skipped cell is known by its number."""
        if cell.header or cell.address[0] != "cells" or any(n > cell.number for n in self._skipped):
            return False
        cells = json.loads(self._json)["cells"]
        metadata = cells[cell.number - 1].get("metadata") or {}
        return len(cells) > len(emptied) and isinstance(metadata, dict) and not metadata.get("tags")

    def prose(self) -> Iterator[tuple[int, str]]:
        """The number and the text of each Markdown cell or heading."""
        cells = _all_cells(json.loads(self._json)) if self._cells else []
        for number, (_, cell) in enumerate(cells, 1):
            source = cell.get("source")
            if cell["cell_type"] in ("markdown", "heading") and isinstance(source, str | list):
                yield number, "".join(map(str, source))

    def _within_blocks(self, edits: Sequence[Edit]) -> Iterator[Edit]:
        """Indented lines that are put at the top of a cell end the block in the cell above."""
        tops = {cell.start for cell in self._cells[1:] if not magics.indent(cell.code)}
        for edit in edits:
            if edit.start in tops and magics.indent(edit.text):
                unindented = re.search(r"(?m)^[^\s#)\]}]", edit.text)
                split = unindented.start() if unindented else len(edit.text)
                if (lines := edit.text[:split]).endswith("\n"):
                    yield Edit(edit.start - 1, edit.start - 1, "\n" + lines.rstrip("\n") + "\n")
                    edit = Edit(edit.start, edit.end, edit.text[split:])
            yield edit

    def _hidden(self) -> list[str]:
        return [magic for cell in self._cells for magic in magics.hidden(cell.code)]

    def _cells_of(self, edit: Edit) -> list[_Cell]:
        if not self._cells:
            raise SourceError("the notebook has no code cell")
        touched = [
            cell
            for cell in self._cells
            if edit.start < cell.start + len(cell.code) and cell.start < edit.end
        ]
        if len(touched) > 1 and self.spelled[edit.end - 1] != "\n":
            raise SourceError("an edit spans two cells", touched[0].first_line)
        index = bisect_right(self._cells, edit.start, key=lambda cell: cell.start)
        return touched or [self._cells[max(index - 1, 0)]]


def _stands_alone(old: str, new: str) -> bool:
    """Whether a cell still starts outside any block, and ends outside any bracket or string."""
    lines = list(logical_lines(magics.masked(new) + "\nend"))
    is_closed = len(lines[-1]) == 1 and not any(t.kind == "broken" for line in lines for t in line)
    return is_closed and magics.indent(new) in ("", magics.indent(old))


def _edited_cell(cell: _Cell, edits: Sequence[Edit]) -> str:
    """The cell's new source, with its own line endings, and a last one only if it had one."""
    endings = [match[0] for match in LINE_ENDING.finditer(cell.body)]
    is_open = not cell.body.endswith(("\n", "\r"))
    if is_open:
        endings.append(endings[-1] if endings else "\n")
    code = cell.code

    def in_body(offset: int) -> int:
        return offset + endings[: code.count("\n", 0, offset)].count("\r\n")

    moved = []
    for edit in edits:
        ending = endings[min(code.count("\n", 0, edit.start), len(endings) - 1)]
        moved.append(Edit(in_body(edit.start), in_body(edit.end), edit.text.replace("\n", ending)))
    body = spliced(cell.body + (endings[-1] if is_open else ""), moved)
    if is_open:
        body = body.removesuffix("\n").removesuffix("\r")
    if cell.header and not cell.header.endswith(("\n", "\r")):
        body = "\n" + body
    return cell.header + body


def _kernel(notebook: Any) -> tuple[str, str]:
    """The language that the notebook last ran in, and its version where that is told."""
    metadata = notebook.get("metadata") or {}
    kernel, details = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    named = _OTHER_KERNEL.fullmatch(kernel.get("name") or "")
    language = kernel.get("language") or details.get("name") or (named[0] if named else "python")
    return language, str(details.get("version") or kernel.get("name")).removeprefix("python")


def _all_cells(notebook: Any) -> list[tuple[JsonPath, Any]]:
    if "worksheets" in notebook:  # format 3
        return [
            (("worksheets", sheet, "cells", index), cell)
            for sheet, worksheet in enumerate(notebook["worksheets"])
            for index, cell in enumerate(worksheet["cells"])
        ]
    return [(("cells", index), cell) for index, cell in enumerate(notebook["cells"])]


def _code_cells(notebook: Any) -> Iterator[tuple[int, JsonPath, str]]:
    key = "input" if "worksheets" in notebook else "source"
    for number, (address, cell) in enumerate(_all_cells(notebook), 1):
        if cell["cell_type"] == "code" and cell.get(key):
            yield number, (*address, key), "".join(cell[key])
