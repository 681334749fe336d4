"""Every use of a value, or else a refusal."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import source_order
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of


def all_uses(program: Program, sources: Iterable[ast.AST]) -> list[ast.AST]:
    """The sources and the expressions that get their values, in the order of the code."""
    try:
        return sorted(program.complete.carriers(sources), key=source_order)
    except Incomplete as gap:
        raise Refusal("too-many-uses", f"{gap} ({place_of(gap.node)})") from None
