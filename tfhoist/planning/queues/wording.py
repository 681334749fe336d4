"""How the reasons of a conversion name code."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.planning.wording import place_of, quoted


def located(node: ast.AST) -> str:
    """Code with its file and line, for a pipeline often runs through several files."""
    return f"{quoted(node)} ({place_of(node)})"


def function_at(scope: Scope) -> str:
    if scope.outer is None:
        return f"the top level of {scope.module.source.path.name}"
    return f"`{scope.qualified_name}` ({place_of(scope.node)})"
