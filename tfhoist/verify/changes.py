"""Which statements differ between two versions, and which the original has to pass."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

from tfhoist.findings import Place
from tfhoist.sources import Source

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Watch:
    """Lines of the original, as Python numbers them, that the run is to pass."""

    path: Path
    first: int
    last: int
    label: str
    wanted: int = 1
    """The probe asks for a second pass where the first came in a loop."""
    scope: str | None = None

    def for_probe(self) -> list[object]:
        return [str(self.path), self.first, self.last, self.wanted, self.scope]


@dataclass(frozen=True)
class _Statement:
    """Of a compound statement, only the header."""

    code: str
    first: int
    last: int
    depth: int
    scope: str | None
    """The name of its function's code, or None inside a loop."""


@dataclass(frozen=True)
class Edited:
    """One file in both versions."""

    path: Path
    watches: tuple[Watch, ...]
    old_lines: frozenset[int]
    new_lines: frozenset[int]


def edited(path: Path, before: Source, after: Source) -> Edited:
    old, new = _statements(before), _statements(after)
    olds, news = ([(s.depth, s.code) for s in side] for side in (old, new))
    watched: list[_Statement] = []
    old_lines: set[int] = set()
    new_lines: set[int] = set()
    for change, i, j, k, m in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        old_lines.update(n for s in old[i:j] for n in range(s.first, s.last + 1))
        new_lines.update(n for s in new[k:m] for n in range(s.first, s.last + 1))
        # New code is reached when the statement beside it is.
        beside = [s for s in old[max(i - 1, 0) : i + 1] if k < m and s.depth == new[k].depth]
        blocks = groupby(old[i:j] or beside[:1], key=lambda statement: statement.depth)
        watched += [next(block) for _, block in blocks]
    watches = tuple(_watch(path, before, statement) for statement in dict.fromkeys(watched))
    return Edited(path, watches, frozenset(old_lines), frozenset(new_lines))


def watch_of(place: Place, path: Path, source: Source, repeats: bool) -> Watch | None:
    """The statement that holds a finding."""
    for statement in _statements(source):
        first, last = (
            source.locate(source.offset(n, 0)) for n in (statement.first, statement.last)
        )
        if first.cell == place.cell and first.line <= place.line <= last.line:
            return _watch(path, source, statement, 2 if repeats else 1)
    return None


def label(path: Path | str, source: Source | None, line: int) -> str:
    if source is None or not source.is_notebook:
        return f"{path}:{line}"
    where = source.locate(source.offset(line, 0))
    return f"{path}:cell {where.cell}:{where.line}"


def _watch(path: Path, source: Source, statement: _Statement, wanted: int = 1) -> Watch:
    name = label(path, source, statement.first)
    return Watch(path, statement.first, statement.last, name, wanted, statement.scope)


def _statements(source: Source) -> list[_Statement]:
    return list(_walk(source.parse().body, 0, "<module>"))


def _walk(block: Sequence[ast.AST], depth: int, scope: str | None) -> Iterator[_Statement]:
    for node in block:
        blocks = [getattr(node, name) for name in _BLOCKS if hasattr(node, name)]
        if isinstance(node, ast.stmt) and _leaves_a_trace(node):
            header = [v for name, v in ast.iter_fields(node) if name not in _BLOCKS]
            parts = [p for v in header for p in (v if isinstance(v, list) else [v])]
            inner = [n for p in parts if isinstance(p, ast.AST) for n in ast.walk(p)]
            lines = [getattr(n, end, None) for n in inner for end in ("lineno", "end_lineno")]
            numbers = [node.lineno, *filter(None, lines)]
            code = [ast.dump(p) if isinstance(p, ast.AST) else p for p in parts]
            yield _Statement(
                f"{type(node).__name__}{code}", min(numbers), max(numbers), depth, scope
            )
        is_loop = isinstance(node, ast.For | ast.While)
        inner_scope = node.name if isinstance(node, _SCOPES) else None if is_loop else scope
        for body in blocks:
            yield from _walk(body, depth + 1, inner_scope)


def _leaves_a_trace(node: ast.stmt) -> bool:
    """Some statements compile to nothing, and so are never seen to run."""
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.While):
        return not isinstance(node.test, ast.Constant)
    return not isinstance(node, ast.Pass | ast.Global | ast.Nonlocal | ast.Try)
