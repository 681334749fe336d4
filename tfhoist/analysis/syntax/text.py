"""Quick looks at a module's text, which spare indexing most of its tree."""

from __future__ import annotations

import string
import sys
from collections.abc import Iterator, Set

# Turns all but the bytes of names into spaces, several times faster than a pattern finds them.
_APART = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else ord(" ") for b in range(256))
_IN_NAMES = frozenset(string.ascii_letters + string.digits + "_")
_GAP = " \t\n\\"


def words_in(text: str) -> Set[str]:
    words = set(text.encode(errors="replace").translate(_APART).decode().split())
    # The keys of a dict take half the room of a set.
    return dict.fromkeys(map(sys.intern, words)).keys()


def offsets_of(word: str, text: str) -> Iterator[int]:
    """Where the word stands by itself."""
    found = text.find(word)
    while found >= 0:
        past = found + len(word)
        if text[past : past + 1] not in _IN_NAMES and text[found - 1 : found] not in _IN_NAMES:
            yield found
        found = text.find(word, past)


def attribute_offsets(name: str, text: str) -> Iterator[int]:
    """Where the name follows a dot."""
    for offset in offsets_of(name, text):
        if text[offset - 1] == "." or text[max(offset - 80, 0) : offset].rstrip(_GAP).endswith("."):
            yield offset


def import_lines(text: str) -> Iterator[str]:
    """The lines with `import` in them, each with the bracket that it may open."""
    text = text.replace("\\\n", " ")
    found = text.find("import")
    while found >= 0:
        last = text.find("\n", found) % (len(text) + 1)
        if text[found + len("import") : last].lstrip().startswith("("):
            last = max(last, text.find(")", found) + 1)
        yield text[text.rfind("\n", 0, found) + 1 : last]
        found = text.find("import", last)
