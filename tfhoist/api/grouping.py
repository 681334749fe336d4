"""Split the files into groups that can be analysed apart, without parsing any."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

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
from tfhoist.sources.languages import language_of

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


@dataclass
class Work:
    groups: list[Group] = field(default_factory=list)
    other_languages: list[Path] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)


def plan_work(paths: Iterable[Path], settings: Settings) -> Work:
    paths = [Path(os.path.abspath(path)) for path in paths]
    found = find_files(paths, settings)
    work = Work(errors=found.errors)
    roots = {path: project_root(path) for path in paths}
    by_root: dict[Path, list[Path]] = defaultdict(list)
    for file in found.files:
        if _is_python(file):
            given = next(path for path in (file, *file.parents) if path in roots)
            by_root[roots[given]].append(file)
        else:
            work.other_languages.append(file)
    for root, targets in by_root.items():
        around = [] if root in roots else filter(_is_python, project_files(root, settings))
        work.groups += _groups(root, targets, list(dict.fromkeys([*targets, *around])))
    return work


def _is_python(path: Path) -> bool:
    return language_of(path.name) in ("python", "notebook", None)


def _groups(root: Path, targets: list[Path], files: list[Path]) -> Iterator[Group]:
    layout = Layout(files)
    skims = {path: _skim(path) for path in files}
    imported = {path: layout.imported_files(path, skims[path][0]) for path in files}
    needed = closure(closure(targets, inverted(imported)), imported)
    asked = set(targets)
    for paths in import_groups({path: imported[path] for path in needed}):
        yield Group(
            [path for path in paths if path in asked],
            {path: imported[path] for path in paths},
            layout,
            root,
            any(skims[path][1] for path in paths),
            sum(skims[path][2] for path in paths),
        )


def _skim(path: Path) -> tuple[list[Import], bool, int]:
    """A file's imports, whether it may use TensorFlow, and its size."""
    try:
        data = path.read_bytes() if path.is_file() else b""
    except OSError:
        # Reading it in earnest reports the cause.
        data = b""
    text = data.replace(b"\0", b"").decode(errors="replace").lstrip("\ufeff\ufffd")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if language_of(path.name) == "notebook":
        text = _JSON_LINE.sub("\n", text)
    return imports_in(text), any(name in text for name in _TENSORFLOW), len(data)
