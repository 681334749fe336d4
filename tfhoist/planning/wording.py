"""How a message names code, and the place where it stands."""

from __future__ import annotations

import ast

from tfhoist.analysis.loops.invariance import Variation
from tfhoist.analysis.syntax.scopes import code_of, scope_of

_MAX_QUOTED = 48


def how_it_changes(variation: Variation) -> str:
    subject, culprit = variation.subject, variation.culprit
    if subject is culprit:
        return f"{quoted(subject)}, which may differ each time"
    return f"{quoted(subject)}, which changes at {place_of(culprit, subject)}"


def listed(nodes: list[ast.expr]) -> str:
    *others, last = dict.fromkeys(map(quoted, nodes))
    return f"{', '.join(others)} and {last}" if others else last


def quoted(node: ast.AST) -> str:
    """A node's code for a message: short, on one line and in backticks."""
    text = " ".join(code_of(node).split())
    if len(text) > _MAX_QUOTED and isinstance(node, ast.Call):
        text = " ".join(code_of(node.func).split()) + "(...)"
    return f"`{text if len(text) <= _MAX_QUOTED else text[: _MAX_QUOTED - 3] + '...'}`"


def place_of(node: ast.AST, seen_from: ast.AST | None = None) -> str:
    """`line 40`, or `train.py:40` if the reader is not known to be in that file."""
    module = scope_of(node).module
    where = module.source.locate(module.span(node)[0])
    if where.cell is not None:
        return f"cell {where.cell}, line {where.line}"
    if seen_from is not None and scope_of(seen_from).module is module:
        return f"line {where.line}"
    return f"{module.source.path.name}:{where.line}"
