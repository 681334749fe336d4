"""Which paths `.gitignore` files and the `exclude` setting leave out."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path


class Patterns:
    """Lines in gitignore's syntax, relative to a folder."""

    def __init__(self, base: Path, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._spec = GitIgnoreSpec([])
        for line in lines:
            # Git skips a malformed line too.
            with suppress(ValueError, re.error):
                self._spec += GitIgnoreSpec.from_lines([line])
        self._prefix = len(os.path.join(base, ""))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True to leave out a path below the base, False to take it back, None if no line fits."""
        return self._spec.check_file(path[self._prefix :] + "/" * is_folder).include


def is_ignored(layers: Sequence[Patterns], path: str, is_folder: bool) -> bool:
    """The innermost layer, which is the last, decides."""
    for layer in reversed(layers):
        if (verdict := layer.verdict(path, is_folder)) is not None:
            return verdict
    return False


def read_patterns(base: Path, name: str = ".gitignore") -> list[Patterns]:
    try:
        if os.path.isfile(base / name):
            text = (base / name).read_text("utf-8-sig", "surrogateescape")
            return [Patterns(base, text.split("\n"))]
    except OSError:
        pass
    return []


def inherited_patterns(folder: Path, top: Path) -> list[Patterns]:
    """The ignore files from `top` down to just above `folder`."""
    layers = read_patterns(top, ".git/info/exclude")
    for parent in reversed(folder.parents):
        if parent.is_relative_to(top):
            layers += read_patterns(parent)
    # The user named this folder, so what would hide all of it does not count.
    return [layer for layer in layers if folder == top or not layer.verdict(str(folder), True)]


def excluded_patterns(folder: Path, lines: Sequence[str], base: Path | None) -> list[Patterns]:
    if not lines:
        return []
    if base is None or not folder.is_relative_to(base):
        base = folder
    layer = Patterns(base, [_as_pattern(line, base) for line in lines])
    return [] if folder != base and layer.verdict(str(folder), True) else [layer]


def _as_pattern(line: str, base: Path) -> str:
    """People write paths here: `./old`, `old\\models`, or one from the root."""
    if Path(line).is_absolute() and Path(line).is_relative_to(base):
        return "/" + Path(line).relative_to(base).as_posix()
    line = line.replace("\\", "/")
    return line[1:] if line.startswith("./") else line
