"""A constant is a copy of its array. A feed is not, so a later change to the array can show.

sess.run(w.assign(member))      # fed, a resource Variable keeps the memory of `member`
member += 10                    # and this would change `w`
"""

from __future__ import annotations

import ast

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import end, loops_around, start
from tfhoist.analysis.values.value import ANYWHERE
from tfhoist.catalog.model import CONTAINERS, SCALARS, Kind


def later_change(program: Program, value: ast.expr) -> ast.AST | None:
    """What may change an array in place, after the value has been fed."""
    if not _may_be_held(program, value):
        return None
    places = program.complete.ways_to(value)
    origins = [each.origin for each in program.values.of(value) if each.origin]
    if ANYWHERE in origins:
        return value
    for module in dict.fromkeys(scope_of(node).module for node in (*places, *origins)):
        whole, earlier = program.call_graph.whole(module), list[ast.AST]()
        while change := program.invariance.mutator(value, whole, earlier):
            if not _prepares(change, value, origins):
                return change
            earlier.append(change)
    return None


def is_callers_array(program: Program, value: ast.expr) -> bool:
    """Whether it is an array from a caller outside the project, who may go on to change it."""
    origins = (each.origin for each in program.values.of(value))
    return _may_be_held(program, value) and any(isinstance(o, ast.arg) for o in origins)


def _may_be_held(program: Program, value: ast.expr) -> bool:
    """A feed makes a new array of a number or a list, and nobody holds the result of `a + b`."""
    is_temporary = isinstance(value, ast.BinOp | ast.UnaryOp)
    is_converted = program.values.is_only(value, SCALARS | CONTAINERS | {Kind.SETTING})
    return not is_temporary and not is_converted


def _prepares(change: ast.AST, value: ast.expr, origins: list[ast.AST]) -> bool:
    """Whether it fills an array that is new in this pass, before the array is fed."""
    scope, loops = scope_of(value), loops_around(value)
    is_new = bool(origins) and all(
        scope_of(origin) is scope
        and not isinstance(origin, ast.arg)
        and set(loops) <= set(loops_around(origin))
        for origin in origins
    )
    return is_new and scope_of(change) is scope and end(change) <= start(value)
