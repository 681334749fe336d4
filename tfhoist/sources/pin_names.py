"""The files that may name a project's TensorFlow release.

The analysis reads no other files besides code, so the cache knows all that a result rests on.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

LOCK = r"(poetry|uv|pdm)\.lock|pylock(\.\w+)?\.toml|conda-lock\.ya?ml"
PIPFILE_LOCK = r"pipfile\.lock"
REQUIREMENTS = r"[\w.-]*(requirements?|reqs|constraints)[\w./-]*\.(txt|in|lock)"
CONDA_ENVIRONMENT = r"([\w.-]*[_.-])?(env|environment|conda)([_.-][\w.-]*)?\.ya?ml"
SETUP_CFG = r"setup\.cfg"
SETUP_PY = r"setup\.py"
TOML = r"pyproject\.toml|pixi\.toml|pipfile"
DOCKERFILE = r"(docker/)?([\w.-]+\.)?dockerfile[\w.-]*"
README = r"readme(\.(md|rst|txt|markdown))?"

_PINS = (LOCK, PIPFILE_LOCK, REQUIREMENTS, CONDA_ENVIRONMENT, SETUP_CFG, SETUP_PY, TOML)
_ANY = re.compile("|".join((*_PINS, DOCKERFILE, README)), re.IGNORECASE)


def pin_files_in(folder: Path) -> list[str]:
    """Those of one folder, with those in its `requirements/` and `docker/`."""
    return sorted(filter(_ANY.fullmatch, _names(folder)))


def _names(folder: Path) -> Iterator[str]:
    for prefix in ("", "requirements/", "docker/"):
        with suppress(OSError):
            yield from [prefix + name for name in os.listdir(os.path.join(folder, prefix))]


def top_of_pins(root: Path) -> Path:
    """The highest folder whose pins count: the top of the repository, or else of the project."""
    top = next((f for f in (root, *root.parents) if os.path.exists(f / ".git")), root)
    # A repository of dotfiles says nothing about the projects in the home folder.
    return root if top == Path(os.path.expanduser("~")) else top


def pin_folders(folder: Path, top: Path) -> list[Path]:
    """The folders whose pins count for the code in this one, the nearest first."""
    above = [folder, *folder.parents]
    return above[: above.index(top) + 1] if top in above else above[:1]
