"""Quick looks at a module's text, which spare indexing most of its tree."""

from __future__ import annotations

from collections.abc import Iterator

# Turns all but the bytes of names into spaces, several times faster than a pattern finds them.
_APART = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else ord(" ") for b in range(256))


def words_in(text: str) -> frozenset[str]:
    return frozenset(text.encode(errors="replace").translate(_APART).decode().split())


def offsets_of(word: str, text: str) -> Iterator[int]:
    """Where the word stands, and ends a name."""
    found = text.find(word)
    while found >= 0:
        following = text[found + len(word) : found + len(word) + 1]
        if not following.isalnum() and following != "_":
            yield found
        found = text.find(word, found + len(word))


def follows_dot(offset: int, text: str) -> bool:
    return text[max(offset - 80, 0) : offset].rstrip(" \t\n\\").endswith(".")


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
