"""Which statements differ between two versions, and which the original has to pass."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import count, groupby
from pathlib import Path
from typing import Literal

from tfhoist.findings import Place
from tfhoist.sources import Source
from tfhoist.verify.record import Stack
from tfhoist.verify.traced_names import defined_names, traced_names

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

Counts = Literal["start", "end", "work"]
"""A pass counts on entering the lines, on leaving them, or only if they built or ran ops."""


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
    counts: Counts = "start"

    def for_probe(self) -> list[object]:
        return [str(self.path), self.first, self.last, self.wanted, self.scope, self.counts]


@dataclass(frozen=True, eq=False)
class _Statement:
    """Of a compound statement, only the header."""

    node: ast.stmt
    code: str
    first: int
    last: int
    owners: tuple[_Statement | None, ...]
    """The compound statements around it, the innermost last. None for one that leaves no trace."""
    block: int
    """Equal for the statements of one block."""
    scope: str | None
    """The name of its function's code, or None inside a loop."""

    @property
    def key(self) -> tuple[int, tuple[str, ...], str]:
        """A statement that moves into a block or another function has changed."""
        around = [owner.node for owner in self.owners if owner]
        scopes = tuple(node.name for node in around if isinstance(node, _SCOPES))
        return len(self.owners), scopes, self.code


@dataclass(frozen=True)
class ChangedCode:
    """What one version has of its own. A line is a path and a number."""

    lines: frozenset[tuple[str, int]] = frozenset()
    targets: Mapping[tuple[str, int], tuple[str, ...]] = field(default_factory=dict)
    """The names that each line of a changed file assigns a session's results to."""
    new_functions: frozenset[str] = frozenset()
    """The names of the functions that only this version traces."""

    def __or__(self, other: ChangedCode) -> ChangedCode:
        return ChangedCode(
            self.lines | other.lines,
            {**self.targets, **other.targets},
            self.new_functions | other.new_functions,
        )

    def touches(self, stack: Stack) -> bool:
        return any((frame.path, frame.line) in self.lines for frame in stack)


@dataclass(frozen=True)
class Edited:
    """One file in both versions."""

    path: Path
    watches: tuple[Watch, ...]
    old: ChangedCode
    new: ChangedCode
    paired: frozenset[str]
    """The functions that both versions have, and only one traces."""


def edited(path: Path, before: Source, after: Source) -> Edited:
    old, new = _statements(before), _statements(after)
    matcher = SequenceMatcher(None, [s.key for s in old], [s.key for s in new], autojunk=False)
    kept = {
        new[k + n]: old[i + n] for i, k, size in matcher.get_matching_blocks() for n in range(size)
    }
    watches: list[Watch] = []
    for change, i, j, k, m in matcher.get_opcodes():
        if change == "equal":
            continue
        for _, (first, *rest) in groupby(old[i:j], key=lambda statement: statement.block):
            for statement in (first, *rest[-1:]):
                may_be_idle = any(map(_runs_a_session, _optional_parts(statement)))
                watches.append(
                    _watch(path, before, statement, counts="work" if may_be_idle else "start")
                )
        if i == j:
            watches += filter(None, (_watch_beside(path, before, s, new, kept) for s in new[k:m]))
    trees = before.parse(), after.parse()
    was_traced, is_traced = map(traced_names, trees)
    return Edited(
        path,
        tuple(dict.fromkeys(watches)),
        _changed_code(path, old, set(kept.values()), was_traced - is_traced),
        _changed_code(path, new, set(kept), is_traced - was_traced),
        frozenset((was_traced ^ is_traced).intersection(*map(defined_names, trees))),
    )


def _changed_code(
    path: Path, statements: list[_Statement], kept: set[_Statement], functions: Iterable[str]
) -> ChangedCode:
    lines = [((str(path), n), s) for s in statements for n in range(s.first, s.last + 1)]
    return ChangedCode(
        frozenset(line for line, statement in lines if statement not in kept),
        {line: names for line, statement in lines if (names := _fetch_targets(statement.node))},
        frozenset(functions),
    )


def _fetch_targets(node: ast.stmt) -> tuple[str, ...]:
    match node:
        case ast.Assign([target], ast.Call(ast.Attribute(attr="run" | "eval"))):
            parts = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
            return tuple(map(ast.unparse, parts))
    return ()


def _watch_beside(
    path: Path,
    before: Source,
    added: _Statement,
    new: list[_Statement],
    kept: dict[_Statement, _Statement],
) -> Watch | None:
    """New code runs just before the next statement of its block, or once the last one has ended."""
    siblings = [s for s in new if s.block == added.block and s in kept]
    if later := [s for s in siblings if s.first >= added.first]:
        return _watch(path, before, kept[later[0]])
    if siblings:
        earlier = kept[siblings[-1]]
        watch = _watch(path, before, earlier)
        if isinstance(earlier.node, ast.For | ast.While | ast.With | ast.If):
            return replace(watch, last=earlier.node.end_lineno or watch.last, counts="end")
        return watch
    owner = added.owners[-1] if added.owners else None
    return _watch(path, before, kept[owner]) if owner and owner in kept else None


def watch_of(place: Place, path: Path, source: Source, repeats: bool) -> Watch | None:
    """The statement that holds a finding."""
    holders = []
    for statement in _statements(source):
        first, last = (
            source.locate(source.offset(n, 0)) for n in (statement.first, statement.last)
        )
        if first.cell == place.cell and first.line <= place.line <= last.line:
            holders.append(statement)
    if not holders:
        return None
    may_be_idle = repeats and any(_optional_parts(holder) for holder in holders)
    return _watch(path, source, holders[0], 2 if repeats else 1, "work" if may_be_idle else "start")


def _optional_parts(statement: _Statement) -> list[ast.AST]:
    """What may not run when its line does."""
    owner = statement.owners[-1] if statement.owners else None
    if owner and isinstance(owner.node, ast.If) and owner.last == statement.first:
        return [statement.node]
    parts: list[ast.AST] = []
    for node in _header_nodes(statement.node):
        match node:
            case ast.IfExp():
                parts += [node.body, node.orelse]
            case ast.BoolOp():
                parts += node.values[1:]
            case ast.Lambda():
                parts.append(node.body)
    return parts


def _runs_a_session(part: ast.AST) -> bool:
    calls = (node.func for node in ast.walk(part) if isinstance(node, ast.Call))
    return any(isinstance(f, ast.Attribute) and f.attr in ("run", "eval") for f in calls)


def label(path: Path | str, source: Source | None, line: int) -> str:
    if source is None or not source.is_notebook:
        return f"{path}:{line}"
    where = source.locate(source.offset(line, 0))
    return f"{path}:cell {where.cell}:{where.line}"


def _watch(
    path: Path, source: Source, statement: _Statement, wanted: int = 1, counts: Counts = "start"
) -> Watch:
    name = label(path, source, statement.first)
    # A lambda's body may run at any time after its statement has.
    is_deferred = counts == "work" and ast.Lambda in map(type, _header_nodes(statement.node))
    scope = None if is_deferred else statement.scope
    return Watch(path, statement.first, statement.last, name, wanted, scope, counts)


def _statements(source: Source) -> list[_Statement]:
    return list(_walk(source.parse().body, (), "<module>", count()))


def _walk(
    block: Sequence[ast.AST],
    owners: tuple[_Statement | None, ...],
    scope: str | None,
    numbers: Iterator[int],
) -> Iterator[_Statement]:
    number = next(numbers)
    for node in block:
        statement = None
        if isinstance(node, ast.stmt) and _leaves_a_trace(node):
            ends = ("lineno", "end_lineno")
            inner = [getattr(n, end, None) for n in _header_nodes(node) for end in ends]
            lines = [node.lineno, *filter(None, inner)]
            parts = [ast.dump(p) if isinstance(p, ast.AST) else p for p in _header(node)]
            code = f"{type(node).__name__}{parts}"
            statement = _Statement(node, code, min(lines), max(lines), owners, number, scope)
            yield statement
        is_loop = isinstance(node, ast.For | ast.While)
        inner_scope = node.name if isinstance(node, _SCOPES) else None if is_loop else scope
        for body in (getattr(node, name) for name in _BLOCKS if hasattr(node, name)):
            yield from _walk(body, (*owners, statement), inner_scope, numbers)


def _header(node: ast.stmt) -> list[object]:
    fields = [value for name, value in ast.iter_fields(node) if name not in _BLOCKS]
    return [part for value in fields for part in (value if isinstance(value, list) else [value])]


def _header_nodes(node: ast.stmt) -> list[ast.AST]:
    return [n for part in _header(node) if isinstance(part, ast.AST) for n in ast.walk(part)]


def _leaves_a_trace(node: ast.stmt) -> bool:
    """Some statements compile to nothing, and so are never seen to run."""
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.While):
        return not isinstance(node.test, ast.Constant)
    return not isinstance(node, ast.Pass | ast.Global | ast.Nonlocal | ast.Try)
