"""What a rule is, and what it hands on: faults, each with a plan or a refusal."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import end, start, statement_of
from tfhoist.findings import Growth
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal

Remark = tuple[ast.AST, str]


@dataclass(frozen=True)
class Fault:
    rule: str
    node: ast.AST
    message: str
    advice: str
    """What the fix does or, where there is none, what to do by hand."""
    plan: Plan | None = None
    refusal: Refusal | None = None
    """Why there is no plan."""
    loop: Remark | None = None
    chain: tuple[Remark, ...] = ()
    covers: tuple[ast.AST, ...] = ()
    """More code that the fault is about. A comment on any of it silences the fault."""
    incomplete: Plan | None = None
    """A plan whose placeholders lack a dtype or a shape that a run could show."""
    formerly: str | None = None
    """Its rule's `formerly`, which the search fills in."""
    growth: tuple[Growth, ...] = ()
    """What a run has measured of it."""
    is_only_measured: bool = False
    """No rule found it, so its calls are the ones that the run saw."""


@dataclass(frozen=True)
class Rule:
    name: str
    find: Callable[[Search], Iterable[Fault]]
    """Rules may share one. It then runs once, for all of them."""
    formerly: str | None = field(default=None, kw_only=True)
    """The released rule that these findings come from. Its name still selects, ignores and
    silences them, and their fingerprints stay the same."""


@dataclass(frozen=True)
class Search:
    """What the rules are asked to look at."""

    program: Program
    modules: list[Module]
    rules: list[Rule]
    """Every rule, selected or not."""
    wants: Callable[[str], bool]
    """Whether the rule of this name is selected."""
    failed: Collection[Scope | Module] = ()
    """Where an internal error ended an earlier attempt."""
    visited: list[Scope | Module] = field(default_factory=list)

    def each_scope(self, scopes: Iterable[Scope]) -> Iterator[Scope]:
        """Go through scopes this way, and an internal error costs only the one that it is in."""
        for scope in scopes:
            if scope not in self.failed:
                self.visited.append(scope)
                yield scope

    def each_module(self) -> Iterator[Module]:
        """Like `each_scope`. It parses none of them."""
        for module in self.modules:
            if module not in self.failed:
                self.visited.append(module)
                yield module


def is_silenced(rule: str, nodes: Iterable[ast.AST]) -> bool:
    """Whether a comment on one of their statements turns the rule off."""
    for node in nodes:
        source = scope_of(node).module.source
        statement = statement_of(node)
        first, last = start(statement)[0], end(statement)[0]
        first = min([first, *(d.lineno for d in getattr(statement, "decorator_list", ()))])
        if body := getattr(statement, "body", None):
            last = max(statement.lineno, body[0].lineno - 1)
        if source.is_silenced(rule, first, last):
            return True
    return False
