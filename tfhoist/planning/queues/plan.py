"""The conversion of a pipeline: new statements, where they go, and what they replace."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from tfhoist.analysis.syntax.scopes import Module, Scope
from tfhoist.planning.plans import Plan
from tfhoist.planning.queues.code import Code, Fragment, Identifier, NewName, OldName
from tfhoist.planning.queues.stages import Stage

STARTER = "_IteratorStarter"
QUEUE_IN_NAME = r"(data_?)?queue|Queue|(?<![^_])q$"


@dataclass(frozen=True)
class ChainLink(Fragment):
    """`variable = source.stage(...)`. A stage that starts a chain has no source."""

    variable: Identifier
    source: Code | None
    stage: Stage


@dataclass(frozen=True)
class NewAssignment(Fragment):
    targets: tuple[Code, ...]
    value: Code


@dataclass(frozen=True)
class NewReturn(Fragment):
    value: Code


@dataclass(frozen=True)
class NewComment(Fragment):
    text: str


@dataclass(frozen=True)
class NewIf(Fragment):
    test: Code
    yes: tuple[Piece, ...]
    no: tuple[Piece, ...]


@dataclass(frozen=True)
class NewFor(Fragment):
    target: Code
    items: Code
    body: tuple[Piece, ...]


@dataclass(frozen=True)
class NewWith(Fragment):
    contexts: tuple[Code, ...]
    body: tuple[Piece, ...]


@dataclass(frozen=True)
class NewFunction(Fragment):
    name: Identifier
    parameters: tuple[Code, ...]
    """Each is a name, a `Spread` of one, or a `Keyword` with its default."""
    body: tuple[Piece, ...]


@dataclass(frozen=True)
class CommentsOf:
    statement: ast.stmt


Piece: TypeAlias = Fragment | ast.stmt | CommentsOf
"""A new statement, an expression that stands alone, or what is taken from where it stood."""


def assign(target: Code, value: Code) -> NewAssignment:
    return NewAssignment((target,), value)


@dataclass
class Chunk:
    """New code, to stand before a statement or else after it."""

    statement: ast.stmt
    variable: Identifier | None
    pieces: list[Piece]
    is_after: bool = False
    is_else: bool = False
    """It becomes the `else` of the statement, an `if` that has none."""


@dataclass(frozen=True)
class ListChange:
    """A change to the arguments of a call, or to the parameters of a function."""

    removed: frozenset[ast.AST]
    position: int = 0
    """The index of the old item before which the new ones go."""
    added: tuple[Code, ...] = ()
    appended: tuple[Code, ...] = ()
    """Optional ones, which go last."""


@dataclass
class FunctionChanges:
    """What changes in one function."""

    substitutes: dict[ast.AST, Code] = field(default_factory=dict)
    arguments: dict[ast.Call, ListChange] = field(default_factory=dict)
    parameters: ListChange | None = None
    name: NewName | None = None
    inlined: str | None = None
    """A function that it defines last, and whose body takes the place of the definition."""
    dropped: set[ast.stmt] = field(default_factory=set)
    chunks: list[Chunk] = field(default_factory=list)
    outer_graph: set[ast.stmt] = field(default_factory=set)
    """Statements that go under `tf.init_scope()`."""
    columns: dict[Identifier, list[str]] = field(default_factory=dict)
    """The new functions that are given a row as `*row`, with what its columns were called."""

    def __bool__(self) -> bool:
        edits = (self.substitutes, self.arguments, self.parameters, self.dropped, self.outer_graph)
        return any(edits) or bool(self.name) or any(chunk.pieces for chunk in self.chunks)

    def takes_away(self, node: ast.AST) -> bool:
        """Whether this very node is removed, moved or replaced."""
        lists = filter(None, (self.parameters, *self.arguments.values()))
        is_unlisted = any(node in change.removed for change in lists)
        return is_unlisted or node in self.substitutes or node in self.dropped


class RowHelper(NamedTuple):
    """A helper that is given a producer's row as a list."""

    parameter: Identifier
    columns: list[str]
    calls: int

    def is_row(self, parameter: ast.arg) -> bool:
        return self.parameter == OldName(parameter.arg)


class HelperRole(Enum):
    """What a converted helper now does, for its docstring to say."""

    TAKES_RECORD = auto()
    RETURNS_DATASET = auto()


@dataclass(eq=False)
class QueuePlan(Plan):
    changes: dict[Scope, FunctionChanges]
    dissolved: set[Scope]
    """Helpers that did nothing but queue plumbing, and whose calls are gone."""
    around: list[Module] = field(default_factory=list)
    """The modules that can share a process with the pipeline."""
    editable: frozenset[Module] = frozenset()
    spellings: dict[Module, dict[str, str]] = field(default_factory=dict)
    """How each of those modules names the queue API, for the clean-up of the new text."""
    misnamed: dict[Scope, dict[str, str]] = field(default_factory=dict)
    """The names that say queue, each with the word for what it now holds."""
    roles: dict[Scope, set[HelperRole]] = field(default_factory=dict)
    row_helpers: dict[Scope, RowHelper] = field(default_factory=dict)
    idle_settings: list[str] = field(default_factory=list)
    waits_its_turn: bool = False
    """Other pipelines share its imports or its Coordinator, so the last one must clean up."""
