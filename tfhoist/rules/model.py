"""What a rule hands on: faults, each with a plan or a reason."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfhoist.analysis.scopes import code_of

Remark = tuple[ast.AST, str]
_MAX_QUOTED = 48


@dataclass(eq=False)
class Plan:
    """A rewrite that a rule has found legal. Faults that share a plan get one fix."""

    assumption: str | None = field(default=None, kw_only=True)
    """What the source does not show. It makes the fix unsafe."""


@dataclass(frozen=True)
class Fault:
    rule: str
    node: ast.AST
    message: str
    advice: str
    """What the fix does or, where there is none, what to do by hand."""
    plan: Plan | None = None
    reason: str | None = None
    """Why there is no plan."""
    loop: Remark | None = None
    chain: tuple[Remark, ...] = ()
    covers: tuple[ast.AST, ...] = ()
    """More code that the fault is about. A comment on any of it silences the fault."""
    incomplete: Plan | None = None
    """A plan whose placeholders lack a dtype or a shape that a run could show."""


class Refusal(Exception):
    """Why a rewrite is not legal, in words for the user."""


def quoted(node: ast.AST) -> str:
    """A node's code for a message: short, on one line and in backticks."""
    text = " ".join(code_of(node).split())
    if len(text) > _MAX_QUOTED and isinstance(node, ast.Call):
        text = " ".join(code_of(node.func).split()) + "(...)"
    return f"`{text if len(text) <= _MAX_QUOTED else text[: _MAX_QUOTED - 3] + '...'}`"
