"""What findings in Java code and in build files have in common."""

from __future__ import annotations

from tfhoist.findings import Place
from tfhoist.sources import Source

UNCLOSED_TENSOR = "java-unclosed-tensor"
OP_IN_LOOP = "java-op-in-loop"
LEAKING_RUNTIME = "java-leaking-runtime"


def place(source: Source, start: int, end: int) -> Place:
    first, last = source.locate(start), source.locate(end)
    return Place(source.path, *first[:2], *last[:2], line_text=source.line_text(start))


def is_silenced(source: Source, rule: str, start: int, end: int) -> bool:
    return source.is_silenced(rule, source.locate(start).line, source.locate(end).line)
