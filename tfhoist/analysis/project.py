"""The modules of a project, and which of them import which."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from operator import or_
from pathlib import Path

from tfhoist.analysis.scopes import Module
from tfhoist.analysis.text import import_lines
from tfhoist.catalog import PACKAGES

_IMPORT = re.compile(
    r"(?:^|[;:\"])[ \t\f]*(?:from[ \t]+(\.*)[ \t]*([\w.]*)[ \t]+import[ \t]*(\([^)]*\)|[^\n#;]*)"
    r"|import[ \t]+([^\n#;]*))",
    re.MULTILINE,
)
_IMPORTED_NAME = re.compile(r"#.*|([\w.]+)(?:\s+as\s+\w+)?")

Import = tuple[int, str]
"""How many leading dots, and the dotted name."""


def imports_in(text: str) -> list[Import]:
    """What a text may import. It is read without parsing, so it may hold too much."""
    found = []
    for dots, package, names, plain in _IMPORT.findall("\n".join(import_lines(text))):
        listed = [name for name in _IMPORTED_NAME.findall(plain or names) if name]
        if plain:
            found += [(0, name) for name in listed]
        else:
            prefix = f"{package}." if package else ""
            found += [(len(dots), package), *((len(dots), prefix + name) for name in listed)]
    return found


class Layout:
    """Finds the file that an import names. A package is known by its folder."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._files: dict[tuple[str, ...], Path] = {}
        self._by_last_name: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for path in paths:
            if path.suffix != ".py":
                continue
            parts = path.parent.parts if path.stem == "__init__" else path.with_suffix("").parts
            self._files[parts] = path
            for length in range(2, len(parts) + 1):
                self._by_last_name[parts[length - 1]].add(parts[:length])

    def file(self, place: tuple[str, ...]) -> Path | None:
        return self._files.get(place)

    def exists(self, place: tuple[str, ...]) -> bool:
        return place in self._by_last_name.get(place[-1], ())

    def is_tensorflow(self, importer: Path, package: str) -> bool:
        """Whether the name leads into TensorFlow, and not into the importer's own package."""
        if package not in PACKAGES:
            return False
        folders = [
            importer.parts[: i + 1] for i, part in enumerate(importer.parts) if part == package
        ]
        return package != "tf_slim" or not any(map(self.file, folders))

    def resolve(self, importer: Path, level: int, name: str) -> tuple[str, ...] | None:
        folder = importer.parts[:-1]
        parts = tuple(name.split(".")) if name else ()
        if level:
            place = folder[: len(folder) - level + 1] + parts
            return place if place and self.exists(place) else None
        if not parts or self.is_tensorflow(importer, parts[0]):
            return None
        places = [p for p in self._by_last_name.get(parts[-1], ()) if p[-len(parts) :] == parts]
        places = [place for place in places if self.file(place) != importer]
        # A script's own folder comes first, and then the folders above it.
        above = [p for p in places if folder[: len(p) - len(parts)] == p[: -len(parts)]]
        if above:
            return max(above, key=len)
        # Old projects extend `sys.path`, with folders that are no packages.
        loose = [p for p in places if p in self._files and p[: -len(parts)] not in self._files]
        return loose[0] if len(loose) == 1 else None

    def imported_files(self, importer: Path, imports: Iterable[Import]) -> set[Path]:
        places = {self.resolve(importer, level, name) for level, name in set(imports)}
        return {file for place in places if place and (file := self.file(place))}


def import_groups(imported: dict[Path, set[Path]]) -> Iterator[list[Path]]:
    """The sets of files that imports connect. Nothing in one bears on another."""
    neighbours = {path: set(targets) for path, targets in imported.items()}
    for path, targets in imported.items():
        for target in targets & imported.keys():
            neighbours[target].add(path)
    while neighbours:
        group = [next(iter(neighbours))]
        seen = set(group)
        for path in group:
            fresh = (neighbours.pop(path) & imported.keys()) - seen
            seen |= fresh
            group += fresh
        yield sorted(group)


def inverted(edges: dict[Path, set[Path]]) -> dict[Path, set[Path]]:
    reverse: dict[Path, set[Path]] = defaultdict(set)
    for path, targets in edges.items():
        for target in targets:
            reverse[target].add(path)
    return reverse


def closure(start: Iterable[Path], edges: dict[Path, set[Path]]) -> set[Path]:
    seen = set(start)
    pending = list(seen)
    while pending:
        fresh = edges.get(pending.pop(), set()) - seen
        seen |= fresh
        pending += fresh
    return seen


class Project:
    """One group of modules. Sets of them are bit masks, for there are many such sets."""

    def __init__(
        self, modules: Iterable[Module], layout: Layout, imported: dict[Path, set[Path]]
    ) -> None:
        self.modules = {module.source.path: module for module in modules}
        self.layout = layout
        self._listed = list(self.modules.values())
        bits = {path: 1 << index for index, path in enumerate(self.modules)}
        importers = inverted(imported)
        self._bits = dict(zip(self._listed, bits.values(), strict=True))
        self._imports = [sum(bits.get(p, 0) for p in imported[path]) for path in bits]
        self._importers = [sum(bits.get(p, 0) for p in importers[path]) for path in bits]
        self._related: dict[tuple[Module, bool], int] = {}

    def module_at(self, place: tuple[str, ...]) -> Module | None:
        path = self.layout.file(place)
        return self.modules.get(path) if path else None

    def dependants(self, module: Module, word: str | None = None) -> list[Module]:
        """The module and all that import it at any remove; or those of them that hold a word."""
        return self._members(self._relatives(module, False) & self._holding(word))

    def companions(self, module: Module, word: str | None = None) -> list[Module]:
        """The modules that can be in one process with this one; or those that hold a word."""
        return self._members(self._relatives(module, True) & self._holding(word))

    def uses_word(self, module: Module, *words: str) -> bool:
        return any(self._relatives(module, True) & self._holding(word) for word in words)

    def _holding(self, word: str | None) -> int:
        return -1 if word is None else self._index.get(word, 0)

    @cached_property
    def _index(self) -> dict[str, int]:
        index: dict[str, int] = defaultdict(int)
        for module, bit in self._bits.items():
            for word in module.words:
                index[word] |= bit
        return index

    def _relatives(self, module: Module, with_their_imports: bool) -> int:
        if (module, with_their_imports) not in self._related:
            found = self._relatives(module, False) if with_their_imports else self._bits[module]
            edges, fresh = self._imports if with_their_imports else self._importers, found
            while fresh:
                reached = reduce(or_, (edges[index] for index in _indices(fresh)))
                found, fresh = found | reached, reached & ~found
            self._related[module, with_their_imports] = found
        return self._related[module, with_their_imports]

    def _members(self, mask: int) -> list[Module]:
        return [self._listed[index] for index in _indices(mask)]


def _indices(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
