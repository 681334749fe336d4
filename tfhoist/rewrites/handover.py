"""Give a function a parameter for its op, and take away those that only the op needed."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import arguments, start
from tfhoist.planning.handover import Handover
from tfhoist.rewrites import calls
from tfhoist.rewrites.editor import Editor


def hand_over(editor: Editor, function: Scope, handover: Handover, name: str) -> None:
    site, listed = handover.site, sorted(arguments(handover.site), key=start)
    dropped = [listed.index(given) for given in handover.spent.values()]
    editor.substitute(
        site, calls.with_arguments(editor.render(site), dropped, handover.position, [name])
    )
    first, last = _span_of_parameters(editor, function)
    dropped = [function.parameters.index(parameter) for parameter in handover.spent]
    old = editor.module.source.spelling(first, last)
    editor.substitute_span(
        first, last, calls.with_parameters(old, dropped, handover.position, [name])
    )


def _span_of_parameters(editor: Editor, function: Scope) -> tuple[int, int]:
    """From the first parameter to the end of the last, with its default."""
    assert isinstance(function.node, ast.FunctionDef)
    module, listed = editor.module, function.node.args
    inside = module.source.text.index("(", module.span(function.node)[0]) + 1
    ends = [module.span(node)[1] for node in (*listed.args, *listed.defaults)]
    return inside, max(ends, default=inside)
