"""Whether a Variable that a producer slices keeps its value.

A queue reads the Variable again for each epoch, and `from_tensor_slices` reads it once.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    call_taking,
    literal,
    loops_around,
    parent,
    start,
)
from tfhoist.catalog import queues
from tfhoist.catalog.model import Effect

_STATIC_ATTRIBUTES = ("shape", "get_shape", "dtype", "name")


def may_change(program: Program, variable: ast.AST) -> ast.AST | None:
    """The code that may give a Variable a second value."""
    if not isinstance(variable, ast.Call):
        return variable
    if literal(argument(variable, None, "trainable")) is not False:
        return variable
    try:
        carriers = program.complete.carriers([variable])
    except Incomplete as gap:
        return gap.node
    fillings = []
    for node in sorted(carriers, key=start):
        above = parent(node)
        if isinstance(above, ast.Attribute):
            if above.attr in ("initializer", "load"):
                fillings.append(above)
            elif above.attr not in _STATIC_ATTRIBUTES:
                return above
        elif (taker := call_taking(node)) and not _only_reads(program, taker):
            return taker
    for filling in fillings:
        is_elsewhere = scope_of(filling) is not scope_of(variable)
        is_repeated = loops_around(filling) != loops_around(variable)
        is_kept = isinstance(parent(filling), ast.Assign)
        if is_elsewhere or is_repeated or is_kept or filling is not fillings[0]:
            return filling
    return None


def _only_reads(program: Program, call: ast.Call) -> bool:
    """The project's own functions pass, for the Variable is followed into them."""
    symbol = program.symbols.of(call)
    is_pure = symbol is not None and symbol.effect is Effect.PURE
    is_producer = tensorflow_name(program, call) in queues.PRODUCERS
    return is_pure or is_producer or bool(program.calls.callees(call))
