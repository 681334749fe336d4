"""The files that a run wrote or removed, and how two runs differ in them."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from tfhoist.verify import contents
from tfhoist.verify.printed import steady, without_sizes
from tfhoist.verify.probe.mirror import Mirror
from tfhoist.verify.record import Record
from tfhoist.verify.tree import own_files

REMOVED = "removed"
BY_NAME = "written"

_EVENTS = re.compile(r"(?<=tfevents)\.[^/]*$")
_CACHES = re.compile(r"/\.(cache|config|keras|matplotlib|nv)/|/dev/shm/(joblib_|pym-)")


def written_files(
    mirror: Mirror, top: Path, earlier: Mapping[Path, object], record: Record
) -> dict[str, str]:
    """By name: a digest, BY_NAME or REMOVED."""

    def steady_text(text: str) -> str:
        return without_sizes(steady(text), record)

    known = [*earlier, *map(Path, record.removed)]
    found = {path: REMOVED for path in known if not os.path.lexists(path)}
    for path, stamp in own_files(Path(mirror.base)):
        if earlier.get(path) != stamp:
            found[path] = contents.digest(path, steady_text) or BY_NAME
    kept = [p for p in sorted(found) if p.is_relative_to(top) or not _CACHES.search(str(p))]
    named = {_name(path, top, mirror): found[path] for path in kept}
    # An event file holds a graph and the times too, so its summaries were noted as they went in.
    for folder, written in record.summaries.items():
        digest = hashlib.sha256("\n".join(sorted(written)).encode()).hexdigest()
        named[f"the summaries in {_name(Path(folder), top, mirror)}"] = digest
    return named


def _name(path: Path, top: Path, mirror: Mirror) -> str:
    name = str(path.relative_to(top) if path.is_relative_to(top) else path)
    return steady(_EVENTS.sub("", name.removeprefix(mirror.base)))


def difference(
    before: Mapping[str, str],
    after: Mapping[str, str],
    has_exact_values: bool,
    noisy: Collection[str],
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
        if has_exact_values and name not in noisy:
            return f"the content of {name} differs"
    return None
