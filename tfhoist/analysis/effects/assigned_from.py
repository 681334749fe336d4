"""One step back from a variable to the expressions that give it its value."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.tree import assigned_value, parent
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog.model import Kind


def assigned_from(values: ValueAnalysis, calls: Calls, binding: ast.AST) -> list[ast.expr]:
    """All of them, or none where one is not visible."""
    above = parent(binding)
    if isinstance(above, ast.AugAssign):
        return [above.target, above.value]
    if value := assigned_value(binding):
        return [value]
    call = assigned_value(above) if isinstance(above, ast.Tuple) else None
    if not isinstance(call, ast.Call) or not isinstance(above, ast.Tuple):
        return []
    # `rate, step = self.restore()`
    functions = [callee.function for callee in calls.callees(call)]
    if any(f.decorators for f in functions) or not values.is_only(call, {Kind.TUPLE}):
        return []
    rows = [row for function in functions for row in function.body.results]
    whole = [r for r in rows if isinstance(r, ast.Tuple) and len(r.elts) == len(above.elts)]
    is_starred = any(isinstance(part, ast.Starred) for row in (above, *whole) for part in row.elts)
    place = above.elts.index(binding)  # type: ignore[arg-type]
    return [] if is_starred or whole != rows else [row.elts[place] for row in whole]
