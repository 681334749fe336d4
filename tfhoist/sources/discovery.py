"""Find the files to check, and the project around them."""

from __future__ import annotations

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tfhoist.errors import FileError
from tfhoist.sources.ignore_patterns import (
    Patterns,
    excluded_patterns,
    inherited_patterns,
    is_ignored,
    read_patterns,
    tracked_paths,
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
_MAX_ENTRIES_WITHOUT_CODE = 20_000


class FoundFiles(NamedTuple):
    files: list[Path]
    errors: list[FileError]


class ProjectFiles(NamedTuple):
    own: list[Path]
    passed_over: list[Path]
    """Ignored or excluded. They are never checked, but they may call code that is."""


def find_files(paths: Iterable[Path], settings: Settings) -> FoundFiles:
    """Every named file, and the files of a known language in the named folders."""
    search = _Search(settings)
    for path in dict.fromkeys(Path(os.path.abspath(path)) for path in paths):
        try:
            is_folder = stat.S_ISDIR(path.stat().st_mode)
        except OSError as error:
            search.errors.append(unreadable(path, error))
            continue
        if is_folder:
            search.walk(path)
        else:
            search.files.append(path)
    return FoundFiles(_each_once(search.files), search.errors)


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


def project_files(root: Path, settings: Settings) -> ProjectFiles:
    """The files below `root`; of a folder such as the home folder, only those directly in it."""
    root = Path(os.path.abspath(root))
    search = _Search(settings)
    search.walk(root, not _holds_anything(root) or (_is_project(root) and root == Path.cwd()))
    own = _each_once(search.files)
    hidden = {file for path in search.passed_over for file in _code_at(path)}
    return ProjectFiles(own, [file for file in _each_once([*own, *hidden]) if file in hidden])


class _Folder(NamedTuple):
    path: Path
    repository: Path | None
    ignored: list[Patterns]
    is_ignored: bool = False
    """It is searched only because git tracks something in it."""


class _Search:
    def __init__(self, settings: Settings) -> None:
        self.files: list[Path] = []
        self.passed_over: list[Path] = []
        self.errors: list[FileError] = []
        self._settings = settings
        self._tracked = cache(tracked_paths)

    def walk(self, top: Path, descend: bool = True) -> None:
        repository = next((f for f in (top, *top.parents) if os.path.exists(f / ".git")), None)
        pending = [
            _Folder(top, repository, inherited_patterns(top, repository or project_root(top)))
        ]
        while pending:
            folder = pending.pop()
            try:
                pending += self._read(folder, top, descend)
            except OSError as error:
                self.errors.append(unreadable(folder.path, error))
            except FileError as error:
                # Its settings are faulty, and may have been meant to keep tfhoist out.
                self.errors.append(error)
                self.passed_over.append(folder.path)

    def _read(self, folder: _Folder, top: Path, descend: bool) -> list[_Folder]:
        """Take the files of one folder, and return the folders in it that are to be searched."""
        with os.scandir(folder.path) as listing:
            entries = list(listing)
        names = {entry.name for entry in entries}
        settings = self._settings.governing(folder.path)
        base = settings.exclude_base or top
        excluded = excluded_patterns(
            base if folder.path.is_relative_to(base) else top, settings.exclude
        )
        repository = folder.path if ".git" in names else folder.repository
        ignored = folder.ignored + (read_patterns(folder.path) if ".gitignore" in names else [])
        below = []
        for entry in entries:
            # Links to folders are not followed: they make cycles, and lead out of the project.
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (descend and _is_own_folder(entry) if is_folder else _is_code(entry)):
                continue
            path = Path(entry.path)
            matches = folder.is_ignored or is_ignored(ignored, entry.path, is_folder)
            is_hidden = matches and not (repository and path in self._tracked(repository))
            if is_hidden or is_ignored(excluded, entry.path, is_folder):
                self.passed_over.append(path)
            elif is_folder:
                below.append(_Folder(path, repository, ignored, matches))
            else:
                self.files.append(path)
        return below


def _code_at(path: Path) -> Iterator[Path]:
    """The code in a file or folder that is passed over. Most such folders hold only data."""
    if not path.is_dir():
        yield path
        return
    pending, since_code = deque([str(path)]), 0
    while pending and since_code < _MAX_ENTRIES_WITHOUT_CODE:
        with suppress(OSError), os.scandir(pending.popleft()) as listing:
            for entry in islice(listing, _MAX_ENTRIES_WITHOUT_CODE):
                since_code += 1
                if _is_code(entry):
                    since_code = 0
                    yield Path(entry.path)
                elif entry.is_dir(follow_symlinks=False) and _is_own_folder(entry):
                    pending.append(entry.path)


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
