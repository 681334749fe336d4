"""`unused-op`: an op that is built on each pass, and that nothing runs or reads."""

from __future__ import annotations

import ast

from tfhoist.analysis.regions.leaks import Leak
from tfhoist.catalog.model import Kind
from tfhoist.planning.delete import deletion, is_dead
from tfhoist.rules.growth import GrowthRule, describe_ops


def _describe(leak: Leak) -> tuple[ast.AST, str]:
    site, message = describe_ops(leak)
    message += ", and nothing uses the result"
    values = leak.region.program.values
    if isinstance(site, ast.AugAssign) and Kind.VARIABLE in values.kinds(site.target):
        message += "; it never changes the Variable"
    return site, message


RULE = GrowthRule(
    "unused-op",
    precedence=20,
    matches=lambda leak: is_dead(leak.region),
    advice="Delete it, or run it if it was meant to take effect",
    planners=(deletion,),
    describe=_describe,
)
