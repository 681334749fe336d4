"""Split the files into groups that can be analysed apart, without parsing any."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tfhoist.analysis.project.imports import (
    Layout,
    closure,
    import_groups,
    imported_names,
    inverted,
)
from tfhoist.api.cache_file import CacheFile
from tfhoist.api.listing import Listing
from tfhoist.api.snapshot import Snapshot
from tfhoist.errors import FileError
from tfhoist.sources import Settings
from tfhoist.sources.languages import language_of
from tfhoist.sources.source import read_bytes

_TENSORFLOW = ("tensorflow", "keras", "tf_slim", "tensorlayer", "tflearn")
_JSON_LINE = re.compile(r'\\n|^\s*"|",\s*"|\["', re.MULTILINE)


@dataclass(frozen=True)
class Group:
    targets: list[Path]
    """The files that were asked for."""
    imported: dict[Path, set[Path]]
    """Each file that bears on them, with the files that it imports."""
    layout: Layout
    root: Path
    uses_tensorflow: bool
    size: int
    settings: Settings
    """What governs the targets."""


class _Skim(NamedTuple):
    imports: str
    """As `imported_names` gives them, with a space between."""
    may_use_tensorflow: bool
    size: int


def groups_of(
    listing: Listing, cache: CacheFile | None = None, snapshot: Snapshot | None = None
) -> list[Group]:
    skims = {}
    for path in (*listing.own, *listing.hidden):
        if cache and snapshot:
            key = f"{language_of(path.name)} {snapshot.digest(path)}"
            if cache.get(key) is None:
                cache.put(key, _skim(path))
            skims[path] = _Skim(*cache.get(key))
        else:
            skims[path] = _skim(path)
    graph = _ImportGraph(listing, skims)
    return [
        group
        for settings, targets in listing.asked.items()
        for group in graph.groups(listing.root, targets, settings)
    ]


class _ImportGraph:
    def __init__(self, listing: Listing, skims: dict[Path, _Skim]) -> None:
        own = listing.own
        self._skims = skims
        self._layout = Layout(own)
        self._imported = self._imports_among(own, self._layout)
        if listing.hidden:
            # Unrelated copies, as in `build/`, would only make the names of modules ambiguous.
            everything = self._imports_among(skims, Layout(skims))
            if linked := _bearing_on(own, everything).intersection(listing.hidden):
                files = [*own, *sorted(linked)]
                self._layout = Layout(files)
                self._imported = self._imports_among(files, self._layout)

    def _imports_among(self, files: Iterable[Path], layout: Layout) -> dict[Path, set[Path]]:
        return {
            path: layout.imported_files(path, self._skims[path].imports.split()) for path in files
        }

    def groups(self, root: Path, targets: list[Path], settings: Settings) -> Iterator[Group]:
        asked = set(targets)
        needed = _bearing_on(targets, self._imported)
        for paths in import_groups({path: self._imported[path] for path in needed}):
            yield Group(
                [path for path in paths if path in asked],
                {path: self._imported[path] for path in paths},
                self._layout,
                root,
                any(self._skims[path].may_use_tensorflow for path in paths),
                sum(self._skims[path].size for path in paths),
                settings,
            )


def _bearing_on(files: Iterable[Path], imported: dict[Path, set[Path]]) -> set[Path]:
    """The files, all that import them, and all that those import."""
    return closure(closure(files, inverted(imported)), imported)


def _skim(path: Path) -> _Skim:
    try:
        data = read_bytes(path)
    except FileError:
        # Reading it in earnest reports the cause.
        data = b""
    text = data.replace(b"\0", b"").decode(errors="replace").lstrip("\ufeff\ufffd")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if language_of(path.name) == "notebook":
        text = _JSON_LINE.sub("\n", text)
    imports = " ".join(imported_names(text))
    return _Skim(imports, any(name in text for name in _TENSORFLOW), len(data))
