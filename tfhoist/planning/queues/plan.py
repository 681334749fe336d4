"""The conversion of a pipeline, as changes to statements."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from tfhoist.analysis.syntax.scopes import Module, Scope
from tfhoist.planning.plans import Plan

NESTED = "\x01"
"""One level of indent."""
UNIMPORTED = "\x03"
"""TensorFlow, in a module that has no name for it yet."""
STARTER = "_IteratorStarter"


class Definition(NamedTuple):
    """A new function. A statement in its body is taken from where it stood."""

    name: str
    parameters: str
    body: tuple[Piece, ...]


class CommentsOf(NamedTuple):
    statement: ast.stmt


Piece = str | ast.stmt | Definition | CommentsOf


@dataclass
class Chunk:
    """New code, to stand before a statement or else after it."""

    statement: ast.stmt
    variable: str
    pieces: list[Piece]
    is_after: bool = False
    is_else: bool = False
    """It becomes the `else` of the statement, an `if` that has none."""


@dataclass
class Changes:
    """What changes in one function."""

    spans: dict[tuple[int, int], str] = field(default_factory=dict)
    dropped: set[ast.stmt] = field(default_factory=set)
    chunks: list[Chunk] = field(default_factory=list)
    outer_graph: set[ast.stmt] = field(default_factory=set)
    """Statements that go under `tf.init_scope()`."""


@dataclass(eq=False)
class QueuePlan(Plan):
    changes: dict[Scope, Changes]
    dissolved: set[Scope]
    """Helpers that did nothing but queue plumbing, and whose calls are gone."""
    around: list[Module] = field(default_factory=list)
    """The modules that can share a process with the pipeline."""
    editable: frozenset[Module] = frozenset()
    waits_its_turn: bool = False
    """Other pipelines share its imports or its Coordinator, so the last one must clean up."""
