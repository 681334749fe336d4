"""Which file an import names. The imports are skimmed as text, so nothing has to be parsed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from tfhoist.analysis.components import connected, reachable
from tfhoist.analysis.syntax.text import import_lines
from tfhoist.catalog import PACKAGES

_IMPORT = re.compile(
    r"(?:^|[;:\"])[ \t\f]*(?:from[ \t]+(\.*)[ \t]*([\w.]*)[ \t]+import[ \t]*(\([^)]*\)|[^\n#;]*)"
    r"|import[ \t]+([^\n#;]*))",
    re.MULTILINE,
)

_IMPORTED_NAME = re.compile(r"#.*|([\w.]+)(?:\s+as\s+\w+)?")

Import = tuple[int, str]
"""How many leading dots, and the dotted name."""


def _split(written: str) -> Import:
    name = written.lstrip(".")
    return len(written) - len(name), name


def imported_names(text: str) -> list[str]:
    """The dotted names that a text may import. It is not parsed, so there may be too many."""
    found = []
    for dots, package, names, plain in _IMPORT.findall("\n".join(import_lines(text))):
        listed = [name for name in _IMPORTED_NAME.findall(plain or names) if name]
        if plain:
            found += [name for name in listed if not name.startswith(".")]
        else:
            prefix = f"{dots}{package}." if package else dots
            found += [dots + package, *(prefix + name for name in listed)]
            if names.strip() == "*":
                found.append(prefix + "*")
    return list(dict.fromkeys(found))


def place_of_file(path: Path) -> tuple[str, ...]:
    return path.parts[:-1] if path.stem == "__init__" else (*path.parts[:-1], path.stem)


class Layout:
    """Finds the file that an import names. A package is known by its folder."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._files: dict[tuple[str, ...], Path] = {}
        self._by_last_name: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for path in paths:
            if path.suffix != ".py":
                continue
            parts = place_of_file(path)
            self._files[parts] = path
            for length in range(2, len(parts) + 1):
                self._by_last_name[parts[length - 1]].add(parts[:length])

    @cached_property
    def digest(self) -> str:
        """The same for two layouts only if they answer alike."""
        return sha256(ascii(sorted(map(str, self._files.values()))).encode()).hexdigest()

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

    def imported_files(self, importer: Path, imports: Iterable[str]) -> set[Path]:
        found = set()
        for level, name in map(_split, imports):
            if name.endswith("*"):
                found.update(self._modules_in(self.resolve(importer, level, name.rstrip(".*"))))
            # Most names are those of functions and of other packages, and no file has them.
            elif not name or name.rpartition(".")[2] in self._by_last_name:
                place = self.resolve(importer, level, name)
                if place in self._files:
                    found.add(self._files[place])
        return found

    def _modules_in(self, package: tuple[str, ...] | None) -> list[Path]:
        """`from package import *` loads those that `__all__` names, and it may be computed."""
        if package not in self._files or self._files[package].stem != "__init__":
            return []
        return [path for place, path in self._files.items() if place[:-1] == package]


def import_groups(imported: dict[Path, set[Path]]) -> list[list[Path]]:
    """The sets of files that imports connect. Nothing in one bears on another."""
    links = ((path, target) for path, targets in imported.items() for target in targets)
    return [sorted(group) for group in connected(imported, links)]


def inverted(edges: dict[Path, set[Path]]) -> dict[Path, set[Path]]:
    reverse: dict[Path, set[Path]] = defaultdict(set)
    for path, targets in edges.items():
        for target in targets:
            reverse[target].add(path)
    return reverse


def closure(start: Iterable[Path], edges: dict[Path, set[Path]]) -> set[Path]:
    return set(reachable(start, lambda path: edges.get(path, ())))
