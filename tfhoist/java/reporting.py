"""What findings in Java code and in build files have in common."""

from __future__ import annotations

from collections import Counter
from hashlib import sha256

from tfhoist.findings import Place
from tfhoist.sources import Source, project_root

UNCLOSED_TENSOR = "java-unclosed-tensor"
OP_IN_LOOP = "java-op-in-loop"
LEAKING_RUNTIME = "java-leaking-runtime"


def place(source: Source, start: int, end: int) -> Place:
    first, last = source.locate(start), source.locate(end)
    return Place(source.path, *first[:2], *last[:2], line_text=source.line_text(start))


class Fingerprints:
    """Hashes of what a finding is, not of where it is. Equal ones are numbered."""

    def __init__(self, source: Source) -> None:
        self._file = source.path.relative_to(project_root(source.path)).as_posix()
        self._seen: Counter[tuple[str, ...]] = Counter()

    def next(self, *parts: str) -> str:
        self._seen[parts] += 1
        return sha256(ascii((self._file, parts, self._seen[parts])).encode()).hexdigest()[:16]


class Silenced:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._comments = source.suppressions()

    def covers(self, rule: str, start: int, end: int) -> bool:
        first, last = self._source.locate(start).line, self._source.locate(end).line
        return any(
            first <= line <= last and (rules is None or rule in rules)
            for line, rules in self._comments.items()
        )
