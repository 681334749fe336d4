"""A text file: its encoding, its line endings, and edits made in its own bytes."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from tfhoist.sources.edits import Edit, Location, SourceError, line_starts, spliced, with_newlines
from tfhoist.sources.languages import Language
from tfhoist.sources.suppressions import PYTHON_COMMENT

_CODING = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
_XML_CODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([-\w.]+)""")
_EMACS_SUFFIX = re.compile(r"(?<=^utf-8)-.*|-(?:unix|dos|mac)$")
_PYTHON2_SHEBANG = re.compile(r"#!.*\bpython2")


class Script:
    def __init__(self, data: bytes, language: Language) -> None:
        refuse_binary(data)
        self._language = language
        self._body = data.removeprefix(codecs.BOM_UTF8)
        self._bom = data[: len(data) - len(self._body)]
        self._declared = None if self._bom else _declared_encoding(self._body, language)
        self._encoding = self._declared or "utf-8"
        try:
            self.spelled = self.text = with_newlines(self._decoded())
        except SourceError:
            # Java's encoding is set outside the file, and Python passes over bytes in comments.
            if language == "python" and not self._is_sound_outside_comments():
                raise
            self._encoding = "latin-1"  # It reads any bytes, and gives them back.
            self.spelled = self.text = with_newlines(self._decoded())
        self.declares_python2 = _PYTHON2_SHEBANG.match(self.text) is not None

    def _is_sound_outside_comments(self) -> bool:
        if self._encoding not in ("utf-8", "utf8"):
            return False
        text = with_newlines(self._body.decode("utf-8", "surrogateescape"))
        code = re.sub(PYTHON_COMMENT, lambda match: "" if match[1] else match[0], text)
        return re.search("[\udc80-\udcff]", code) is None

    def _decoded(self) -> str:
        try:
            return self._body.decode(self._encoding)
        except UnicodeDecodeError as error:
            line = len(self._body[: error.start + 1].splitlines())
            raise SourceError(
                f"cannot be decoded as {self._encoding} (byte 0x{self._body[error.start]:02x} on "
                f"line {line}): save it as UTF-8, or name its encoding in a `# coding:` line"
            ) from None
        except (LookupError, ValueError):
            raise SourceError(
                f"its coding line names an unknown encoding, {self._encoding}"
            ) from None

    def locate(self, line: int, column: int) -> Location:
        return Location(line, column)

    def edited(self, edits: Sequence[Edit]) -> bytes:
        """Untouched bytes are copied, since encoding them again can change them (cp932 does)."""
        lines = [*self._body.splitlines(keepends=True), b""]
        byte_starts = list(accumulate(map(len, lines), initial=0))
        starts = line_starts(self.spelled)

        def byte_at(offset: int) -> int:
            row = bisect_right(starts, offset) - 1
            return byte_starts[row] + self._width(lines[row], offset - starts[row])

        pieces = [self._bom]
        reached = 0
        for edit in edits:
            ending = _local_ending(lines, bisect_right(starts, edit.start) - 1)
            pieces.append(self._body[reached : byte_at(edit.start)])
            pieces.append(self._encoded(edit.text.replace("\n", ending)))
            reached = byte_at(edit.end)
        data = b"".join([*pieces, self._body[reached:]])
        result = Script(data, self._language)
        if result._declared != self._declared or (self.text[:2] == "#!" != result.text[:2]):
            raise SourceError("an edit would move its `#!` line or its coding line")
        if result.spelled != spliced(self.spelled, edits):
            raise SourceError(f"the new text would not read back the same in {self._encoding}")
        return data

    def _width(self, line: bytes, characters: int) -> int:
        """How many bytes the first characters of a line take."""
        decoder = codecs.getincrementaldecoder(self._encoding)("replace")
        width = 0
        while characters > 0 and width < len(line):
            # No character is shorter than a byte, so this never reads too far.
            chunk = line[width : width + characters]
            width += len(chunk)
            characters -= len(decoder.decode(chunk))
        return width

    def _encoded(self, text: str) -> bytes:
        try:
            return text.encode(self._encoding)
        except UnicodeEncodeError as error:
            character = text[error.start]
            raise SourceError(f"{character!r} cannot be written in {self._encoding}") from None


def refuse_binary(data: bytes) -> None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        raise SourceError("is saved as UTF-16 or UTF-32: save it as UTF-8")
    if b"\0" in data:
        raise SourceError("is a binary file (it holds null bytes)")


def _declared_encoding(body: bytes, language: Language) -> str | None:
    # tokenize.detect_encoding refuses a coding line that itself holds text in that encoding.
    match = (_CODING if language == "python" else _XML_CODING).match(body)
    return _EMACS_SUFFIX.sub("", match[1].decode().lower()) if match else None


def _local_ending(lines: Sequence[bytes], row: int) -> str:
    for line in reversed(lines[max(row - 1, 0) : row + 1]):
        if ending := line[len(line.rstrip(b"\r\n")) :]:
            return ending.decode()
    return "\n"
