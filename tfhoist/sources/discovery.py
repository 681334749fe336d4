"""Find the files to check, and the project around them."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tfhoist.errors import FileError
from tfhoist.sources.ignoring import (
    excluded_patterns,
    inherited_patterns,
    is_ignored,
    read_patterns,
)
from tfhoist.sources.languages import language_of
from tfhoist.sources.settings import Settings
from tfhoist.sources.source import unreadable

_PROJECT_MARKERS = (
    *("pyproject.toml", "setup.py", "setup.cfg", ".git"),
    *("pom.xml", "build.gradle", "build.gradle.kts"),
)
_SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".gradle", ".ipynb_checkpoints"}
    | {"venv", ".venv", ".direnv", ".pyenv", "__pypackages__"}
    | {"__pycache__", "__MACOSX", "node_modules", "site-packages", "dist-packages"}
)
# An environment is known by what it holds: a folder called `env` is often the user's own code.
_ENVIRONMENT_MARKERS = (
    "pyvenv.cfg",
    "conda-meta",
    "bin/activate_this.py",
    "Scripts/activate_this.py",
)


class FoundFiles(NamedTuple):
    files: list[Path]
    errors: list[FileError]


def find_files(paths: Iterable[Path], settings: Settings) -> FoundFiles:
    """Every named file, and the files of a known language in the named folders."""
    files: list[Path] = []
    errors: list[FileError] = []
    for path in dict.fromkeys(Path(os.path.abspath(path)) for path in paths):
        try:
            is_folder = stat.S_ISDIR(path.stat().st_mode)
        except OSError as error:
            errors.append(unreadable(path, error))
        else:
            files += _walk(path, settings, errors) if is_folder else [path]
    return FoundFiles(_each_once(files), errors)


def project_root(path: Path) -> Path:
    """The folder whose files are read in order to understand `path`."""
    path = Path(os.path.abspath(path))
    folder = path if os.path.isdir(path) else path.parent
    working = Path.cwd()
    for candidate in (folder, *folder.parents):
        # A repository of dotfiles does not make one project of the home folder.
        if _is_project(candidate) and (candidate == working or not _holds_anything(candidate)):
            return candidate
    if folder.is_relative_to(working) and not _holds_anything(working):
        return working
    while _is_package(folder) and _is_package(folder.parent) and folder != folder.parent:
        folder = folder.parent
    return folder


def project_files(root: Path, settings: Settings) -> list[Path]:
    """The files below `root`; of a folder such as the home folder, only those directly in it."""
    root = Path(os.path.abspath(root))
    descend = not _holds_anything(root) or (_is_project(root) and root == Path.cwd())
    return _each_once(_walk(root, settings, [], descend))


def _walk(
    top: Path, settings: Settings, errors: list[FileError], descend: bool = True
) -> Iterator[Path]:
    excluded = excluded_patterns(top, settings.exclude, settings.exclude_base)
    repository = next((f for f in (top, *top.parents) if os.path.exists(f / ".git")), None)
    pending = [(top, inherited_patterns(top, repository or project_root(top)))]
    while pending:
        folder, ignored = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            errors.append(unreadable(folder, error))
            continue
        if any(entry.name == ".gitignore" for entry in entries):
            ignored = ignored + read_patterns(folder)
        for entry in entries:
            # Links to folders are not followed: they make cycles, and lead out of the project.
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (descend and _is_own_folder(entry) if is_folder else _is_code(entry)):
                continue
            if any(is_ignored(layers, entry.path, is_folder) for layers in (excluded, ignored)):
                continue
            if is_folder:
                pending.append((Path(entry.path), ignored))
            else:
                yield Path(entry.path)


def _is_own_folder(entry: os.DirEntry[str]) -> bool:
    return entry.name not in _SKIPPED_FOLDERS and not any(
        os.path.exists(os.path.join(entry.path, marker)) for marker in _ENVIRONMENT_MARKERS
    )


def _is_code(entry: os.DirEntry[str]) -> bool:
    # macOS keeps a file's attributes in `._NAME` on foreign disks.
    named = language_of(entry.name) is not None and not entry.name.startswith("._")
    return named and os.path.isfile(entry.path)


def _each_once(files: Iterable[Path]) -> list[Path]:
    """One name for each real file: its own, where that was found."""
    names: dict[str, Path] = {}
    real_folder = cache(os.path.realpath)
    for path in sorted(files):
        is_link = os.path.islink(path)
        real = (
            os.path.realpath(path) if is_link else os.path.join(real_folder(path.parent), path.name)
        )
        if real not in names or (os.path.islink(names[real]) and not is_link):
            names[real] = path
    return sorted(names.values())


def _is_project(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in _PROJECT_MARKERS)


def _is_package(folder: Path) -> bool:
    return os.path.exists(folder / "__init__.py")


def _holds_anything(folder: Path) -> bool:
    """Whether unrelated things gather in this folder."""
    temporary = [os.environ[name] for name in ("TMPDIR", "TEMP") if os.environ.get(name)]
    broad = (os.path.expanduser("~"), folder.anchor, "/tmp", *temporary)
    return os.path.realpath(folder) in map(os.path.realpath, broad)
