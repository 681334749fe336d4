"""Names for findings that stay the same when other lines move.

Users store them in code scanning, in Code Quality reports and in the bot's pull requests, so
neither format may ever change.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path


class Fingerprints:
    """Each hashes what a finding is, not where it is. Equal findings are numbered."""

    def __init__(self, root: Path, taken: Collection[str] = ()) -> None:
        """`taken` holds those of findings that are fixed already, so that the rest keep theirs."""
        self._root = root
        self._taken = taken
        self._counts: Counter[object] = Counter()

    def for_python(self, rule: str, path: Path, scope_name: str, code: str) -> str:
        digest = _digest("\n".join((rule, self._name(path), scope_name, "".join(code.split()))))
        while True:
            if (fingerprint := f"{digest}-{self._number(digest)}") not in self._taken:
                return fingerprint

    def for_java(self, rule: str, path: Path, *parts: str) -> str:
        identity = (self._name(path), (rule, *parts))
        return _digest(ascii((*identity, self._number(identity))))

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._root)).as_posix()

    def _number(self, identity: object) -> int:
        self._counts[identity] += 1
        return self._counts[identity]


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]
