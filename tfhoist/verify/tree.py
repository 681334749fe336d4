"""Lay one version of the program out in the mirror, and list what a run did to it."""

from __future__ import annotations

import os
import shutil
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tfhoist.verify.probe.mirror import LEFT_OUT, Mirror

MAX_COPIED_FILE = 1 << 20
MAX_COPIED_BYTES = 64 << 20
MAX_ENTRIES = 10_000
_CODE = (".py", ".ipynb", ".sh")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_LINKED_WHOLE = ("node_modules", "site-packages")


@dataclass(frozen=True)
class Version:
    root: Path
    changed: Mapping[Path, bytes] = field(default_factory=dict)
    """The content of the files that differ from the disk, by path within the root."""


def lay_out(version: Version, mirror: Mirror, at: Path) -> Path:
    """Copy code and small files to the image of `at`, and link the rest. Returns that image."""
    mirror.fill(os.sep, mirror.base)
    top = Path(mirror.own(str(at), follow=False))
    if top.is_symlink():
        top.unlink()
    needed = {version.root / parent for path in version.changed for parent in path.parents}
    entries = copied = 0
    pending = deque([(version.root, top)])
    while pending:
        real, image = pending.popleft()
        found = _entries(real)
        has_code = real in needed or image == top or any(e.name.endswith(".py") for e in found)
        if _is_environment(real, found) or (entries + len(found) > MAX_ENTRIES and not has_code):
            image.symlink_to(real)
            continue
        image.mkdir(exist_ok=True)
        entries += len(found)
        for entry in found:
            target = image / entry.name
            if entry.is_symlink():
                _link(entry, target, version.root, top, mirror)
            elif Path(mirror.base).is_relative_to(entry.path):
                target.symlink_to(entry.path)  # The temporary folder may lie within the tree.
            elif entry.is_dir():
                pending.append((Path(entry.path), target))
            elif _copy(entry, target, MAX_COPIED_BYTES - copied):
                copied += entry.stat().st_size
            else:
                target.symlink_to(entry.path)
    for path, content in version.changed.items():
        Path(mirror.own(str(top / path), keep=False)).write_bytes(content)
    return top


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return [e for e in listing if e.name not in (*LEFT_OUT, "__pycache__")]
    except OSError:
        return []


def _is_environment(folder: Path, entries: list[os.DirEntry[str]]) -> bool:
    return folder.name in _LINKED_WHOLE or any(e.name in _ENVIRONMENT_MARKERS for e in entries)


def _link(entry: os.DirEntry[str], image: Path, root: Path, top: Path, mirror: Mirror) -> None:
    target = Path(os.path.realpath(entry.path))
    is_inside = target.is_relative_to(root)
    image.symlink_to(top / target.relative_to(root) if is_inside else mirror.image(str(target)))


def _copy(entry: os.DirEntry[str], image: Path, room: int) -> bool:
    is_small = entry.is_file() and entry.stat().st_size <= min(room, MAX_COPIED_FILE)
    if not is_small and not (entry.is_file() and entry.name.endswith(_CODE)):
        return False
    try:
        shutil.copy2(entry.path, image)
    except PermissionError:
        return False
    image.chmod(image.stat().st_mode | 0o200)
    return True


def own_files(folder: Path) -> Iterator[tuple[Path, tuple[int, int]]]:
    """Each file in the mirror that is no link, with what changes when it is written."""
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from own_files(Path(entry.path))
        elif entry.is_file(follow_symlinks=False):
            status = entry.stat()
            yield Path(entry.path), (status.st_mtime_ns, status.st_size)
