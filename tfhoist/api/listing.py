"""From the paths that were given to the files of each project. No file of code is read yet."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from tfhoist.errors import FileError
from tfhoist.sources import Settings, find_files, project_files, project_root
from tfhoist.sources.languages import language_of


@dataclass(frozen=True)
class Listing:
    """The Python files and notebooks of one project."""

    root: Path
    asked: dict[Settings, list[Path]]
    """The files that were asked for, by what governs them."""
    own: list[Path]
    """Those, and the rest of the project."""
    hidden: list[Path]
    """Ignored or excluded. They are never checked, but they may call code that is."""


@dataclass
class Work:
    listings: list[Listing] = field(default_factory=list)
    other_languages: dict[Path, Settings] = field(default_factory=dict)
    errors: list[FileError] = field(default_factory=list)


def list_work(paths: Iterable[Path], settings: Settings) -> Work:
    paths = [Path(os.path.abspath(path)) for path in paths]
    found = find_files(paths, settings)
    work = Work(errors=found.errors)
    roots = {path: project_root(path) for path in paths}

    @cache
    def root_of(path: Path) -> Path:
        return roots.get(path) or root_of(path.parent)

    @cache
    def settings_in(folder: Path) -> Settings:
        return _for_analysis(settings.governing(folder))

    by_root: dict[Path, dict[Settings, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in found.files:
        folder = file.parent
        try:
            own = settings_in(folder)
        except FileError as error:
            work.errors.append(error)
            continue
        if _is_python(file):
            by_root[roots.get(file) or root_of(folder)][own].append(file)
        else:
            work.other_languages[file] = own
    work.listings = [_listing(root, dict(asked), settings) for root, asked in by_root.items()]
    work.errors = list({str(error): error for error in work.errors}.values())
    return work


def _listing(root: Path, asked: dict[Settings, list[Path]], settings: Settings) -> Listing:
    around = project_files(root, settings)
    own = dict.fromkeys(file for targets in asked.values() for file in targets)
    own.update(dict.fromkeys(filter(_is_python, around.own)))
    hidden = [file for file in around.passed_over if _is_python(file) and file not in own]
    return Listing(root, asked, list(own), hidden)


def _for_analysis(settings: Settings) -> Settings:
    """Files whose tables differ only in the rest are analysed, and fixed, together."""
    return replace(settings, exclude=(), exclude_base=None, run=None, steps=None, origin=None)


def _is_python(path: Path) -> bool:
    return language_of(path.name) in ("python", "notebook", None)
