"""What a rule is, and what it hands on: faults, each with a plan or a refusal."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module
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


@dataclass(frozen=True)
class Rule:
    name: str
    find: Callable[[Search], Iterable[Fault]]
    """Rules may share one. It then runs once, for all of them."""


@dataclass(frozen=True)
class Search:
    """What the rules are asked to look at."""

    program: Program
    modules: list[Module]
    rules: list[Rule]
    """Every rule, selected or not."""
    wants: Callable[[str], bool]
    """Whether the rule of this name is selected."""
