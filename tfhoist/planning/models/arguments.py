"""What a call of Keras reads from the program around it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.tree import Display, arguments, literal


def inputs_of(program: Program, node: ast.expr, made_anew: tuple[str, ...]) -> Iterator[ast.expr]:
    """The largest expressions in a call's arguments, or in a display, that are no constants.

    An object from one of these namespaces is as good as the last one, so only its inputs count.
    """
    if isinstance(node, ast.Call):
        parts = arguments(node)
    else:
        parts = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    for part in parts:
        if isinstance(part, Display) or program.symbols.name(part).startswith(made_anew):
            yield from inputs_of(program, part, made_anew)
        elif literal(part) is ...:
            yield part
