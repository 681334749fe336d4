"""Split the files into groups that can be analysed apart, without parsing any."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tfhoist.analysis.project.imports import (
    Import,
    Layout,
    closure,
    import_groups,
    imports_in,
    inverted,
)
from tfhoist.errors import FileError
from tfhoist.sources import Settings, find_files, project_files, project_root
from tfhoist.sources.discovery import ProjectFiles
from tfhoist.sources.languages import language_of
from tfhoist.sources.source import read_bytes

_TENSORFLOW = ("tensorflow", "keras", "tf_slim")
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


@dataclass
class Work:
    groups: list[Group] = field(default_factory=list)
    other_languages: dict[Path, Settings] = field(default_factory=dict)
    errors: list[FileError] = field(default_factory=list)


class _Skim(NamedTuple):
    imports: list[Import]
    may_use_tensorflow: bool
    size: int


def plan_work(paths: Iterable[Path], settings: Settings) -> Work:
    paths = [Path(os.path.abspath(path)) for path in paths]
    found = find_files(paths, settings)
    work = Work(errors=found.errors)
    roots = {path: project_root(path) for path in paths}
    by_root: dict[Path, dict[Settings, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in found.files:
        try:
            own = _for_analysis(settings.governing(file.parent))
        except FileError as error:
            work.errors.append(error)
            continue
        if _is_python(file):
            given = next(path for path in (file, *file.parents) if path in roots)
            by_root[roots[given]][own].append(file)
        else:
            work.other_languages[file] = own
    for root, by_settings in by_root.items():
        asked = [file for targets in by_settings.values() for file in targets]
        project = _ImportGraph(asked, project_files(root, settings))
        for own, targets in by_settings.items():
            work.groups += project.groups(root, targets, own)
    work.errors = list({str(error): error for error in work.errors}.values())
    return work


def _for_analysis(settings: Settings) -> Settings:
    """Files whose tables differ only in the rest are analysed, and fixed, together."""
    return replace(settings, exclude=(), exclude_base=None, run=None, steps=None, origin=None)


def _is_python(path: Path) -> bool:
    return language_of(path.name) in ("python", "notebook", None)


class _ImportGraph:
    def __init__(self, asked: list[Path], around: ProjectFiles) -> None:
        own = list(dict.fromkeys([*asked, *filter(_is_python, around.own)]))
        hidden = set(filter(_is_python, around.passed_over)).difference(own)
        self._skims = {path: _skim(path) for path in (*own, *hidden)}
        self._layout = Layout(own)
        self._imported = self._imports_among(own, self._layout)
        if hidden:
            # Unrelated copies, as in `build/`, would only make the names of modules ambiguous.
            everything = self._imports_among(self._skims, Layout(self._skims))
            if linked := hidden & _bearing_on(own, everything):
                files = [*own, *sorted(linked)]
                self._layout = Layout(files)
                self._imported = self._imports_among(files, self._layout)

    def _imports_among(self, files: Iterable[Path], layout: Layout) -> dict[Path, set[Path]]:
        return {path: layout.imported_files(path, self._skims[path].imports) for path in files}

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
    return _Skim(imports_in(text), any(name in text for name in _TENSORFLOW), len(data))
