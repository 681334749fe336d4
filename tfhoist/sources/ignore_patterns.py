"""Which paths `.gitignore` files and the `exclude` setting leave out.

As in git, a pattern is held against one entry, and the walk never enters an ignored folder.
pathspec lets a folder's pattern decide for the files below it too, which misreads `!folder/`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tfhoist.errors import TfhoistError
from tfhoist.sources.languages import language_of

_GLOB_PART = r"(?s)((?<![^/])\*\*+(?:/|\Z))|\*+|\[[!^]?\]?[^\]]*\]|\\.|."
_WITHOUT_TRAILING_SPACES = r"(?s)(?:\\.?|[^\\ ]| +(?=[^ ]))*"


class _Pattern(NamedTuple):
    regex: re.Pattern[str]
    is_anchored: bool
    folders_only: bool
    ignores: bool


class Patterns:
    """Lines in gitignore's syntax, relative to a folder."""

    def __init__(self, base: Path, lines: Iterable[str]) -> None:
        self._prefix = len(os.path.join(base, ""))
        self._last_first: list[_Pattern] = []
        for line in lines:
            if line.strip() and not line.startswith("#"):
                # Git skips a malformed line too.
                with suppress(re.error):
                    self._last_first.append(_compiled(line))
        self._last_first.reverse()

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True to leave out a path below the base, False to take it back, None if no line fits."""
        relative = path[self._prefix :].replace(os.sep, "/")
        name = relative.rpartition("/")[2]
        for regex, is_anchored, folders_only, ignores in self._last_first:
            if (is_folder or not folders_only) and regex.match(relative if is_anchored else name):
                return ignores
        return None


def _compiled(line: str) -> _Pattern:
    line = re.findall(_WITHOUT_TRAILING_SPACES, line)[0]
    glob = line.removeprefix("!").removesuffix("/")
    regex = re.sub(_GLOB_PART, _translated, glob.removeprefix("/")) + r"\Z"
    return _Pattern(re.compile(regex, re.DOTALL), "/" in glob, line[-1] == "/", line[0] != "!")


def _translated(part: re.Match[str]) -> str:
    text = part[0]
    if part[1]:
        return "(?:.*/)?" if text.endswith("/") else ".+"
    if text[0] in "*?":
        return "[^/]" if text == "?" else "[^/]*"
    if text[0] == "[" and len(text) > 2:
        negation = "^" if text[1] in "!^" else ""
        members = "-".join(map(re.escape, text[1 + len(negation) : -1].split("-")))
        return f"(?!/)[{negation}{re.sub('--+', '-', members)}]"
    return re.escape(text[-1])


def is_ignored(layers: Sequence[Patterns], path: str, is_folder: bool) -> bool:
    """The innermost layer, which is the last, decides."""
    for layer in reversed(layers):
        if (verdict := layer.verdict(path, is_folder)) is not None:
            return verdict
    return False


def read_patterns(base: Path, name: str = ".gitignore") -> list[Patterns]:
    with suppress(OSError):
        if os.path.isfile(base / name):
            text = (base / name).read_text("utf-8-sig", "surrogateescape")
            return [Patterns(base, text.split("\n"))]
    return []


def inherited_patterns(folder: Path, top: Path) -> list[Patterns]:
    """The ignore files from `top` down to just above `folder`."""
    layers = read_patterns(top, ".git/info/exclude")
    for parent in [*reversed(folder.parents), folder]:
        if not parent.is_relative_to(top):
            continue
        if parent != top and is_ignored(layers, str(parent), True):
            # The user named this folder, so what would hide all of it does not count.
            layers = []
        if parent != folder:
            layers += read_patterns(parent)
    return layers


def tracked_paths(repository: Path) -> set[Path]:
    """The files that git tracks, which no pattern hides, and the folders that hold them."""
    from tfhoist.sources.git import Git

    try:
        # The checkout's own settings could name a program for git to run as its monitor.
        names = Git(repository).text("-c", "core.fsmonitor=", "ls-files", "-z").split("\0")
    except TfhoistError:
        return set()
    files = [repository / name for name in names if language_of(os.path.basename(name))]
    return {path for file in files for path in (file, *file.parents)}


@lru_cache(maxsize=32)
def excluded_patterns(base: Path, lines: tuple[str, ...]) -> Sequence[Patterns]:
    return [Patterns(base, [_as_pattern(line, base) for line in lines])] if lines else []


def _as_pattern(line: str, base: Path) -> str:
    """People write paths here: `./old`, `old\\models`, or one from the root."""
    if Path(line).is_absolute() and Path(line).is_relative_to(base):
        return "/" + Path(line).relative_to(base).as_posix()
    line = line.replace("\\", "/")
    return line[1:] if line.startswith("./") else line
