"""The files that a run wrote or removed, and how two runs differ in them."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from tfhoist.verify.printed import steady
from tfhoist.verify.probe.mirror import Mirror
from tfhoist.verify.tree import own_files

REMOVED = "removed"
BY_NAME = "written"

_MAX_TEXT = 16 << 20
_EVENTS = re.compile(r"(?<=tfevents)\.[^/]*$")
_CACHES = frozenset({".cache", ".config", ".keras", ".matplotlib", ".nv"})
_GRAPH_DEFINITIONS = (".pbtxt", ".meta", ".pb")
# Other binary formats hold times, or maps in no fixed order: a TFRecord of Examples does.
_REPEATABLE = re.compile(r"\.(npy|png|jpe?g|bmp|wav)$")
_SAVE_TIMES = re.compile(r"(?m)^\w+_timestamps?: .*\n")


def written_files(
    mirror: Mirror, top: Path, earlier: Mapping[Path, object], removed: Iterable[str]
) -> dict[str, str]:
    """By name: a digest, BY_NAME or REMOVED."""
    now = dict(own_files(Path(mirror.base)))
    gone = [path for path in (*earlier, *map(Path, removed)) if not os.path.lexists(path)]
    found = dict.fromkeys(gone, REMOVED)
    found |= {path: _digest(path) for path, stamp in now.items() if earlier.get(path) != stamp}
    kept = (
        path for path in sorted(found) if path.is_relative_to(top) or _CACHES.isdisjoint(path.parts)
    )
    return {_name(path, top, mirror): found[path] for path in kept}


def _name(path: Path, top: Path, mirror: Mirror) -> str:
    name = str(path.relative_to(top) if path.is_relative_to(top) else path)
    return steady(_EVENTS.sub("", name.removeprefix(mirror.base)))


def _digest(path: Path) -> str:
    if path.suffix in _GRAPH_DEFINITIONS or _EVENTS.search(path.name):
        return BY_NAME
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            start = file.read(_MAX_TEXT)
            if _REPEATABLE.search(path.name):
                while start:
                    digest.update(start)
                    start = file.read(_MAX_TEXT)
            elif b"\0" in start:
                return BY_NAME
            else:
                text = start.decode(errors="replace")
                digest.update(steady(_SAVE_TIMES.sub("", text)).encode())
    except OSError:
        return BY_NAME
    return digest.hexdigest()


def difference(
    before: Mapping[str, str], after: Mapping[str, str], contents: bool, noisy: Collection[str]
) -> str | None:
    # A file that one version lacks says more than one that differs.
    for name in sorted(
        {*before, *after}, key=lambda name: (name in before and name in after, name)
    ):
        old, new = before.get(name), after.get(name)
        if old == new:
            continue
        if old is None or new == REMOVED:
            return f"only the new version {'removes' if new == REMOVED else 'leaves'} {name}"
        if new is None or old == REMOVED:
            return f"only the original {'removes' if old == REMOVED else 'leaves'} {name}"
        if contents and name not in noisy:
            return f"the content of {name} differs"
    return None
