"""Change what a function takes, in its definition and in one call."""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Frame
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.syntax.tree import has_unpacking, parent, start
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

Span = tuple[int, int]


def passed_arguments(frame: Frame) -> dict[ast.arg, ast.expr]:
    """The expression that the frame's call gives each parameter."""
    call, node = frame.call, frame.scope.node
    if call is None or not isinstance(node, ast.FunctionDef | ast.Lambda):
        return {}
    parameters = [*frame.scope.positional, *node.args.kwonlyargs]
    return {p: given for p in parameters if (given := call.argument_for(p))}


def exchange(
    caller: Draft, callee: Draft, old: list[ast.arg], names: list[str], values: list[str]
) -> None:
    """Put new parameters in the place of the first old one, or at the front, and drop the rest."""
    frame, function = callee.frame, callee.scope.node
    call = frame.call.site if frame.call else None
    if (
        not isinstance(call, ast.Call)
        or not isinstance(function, ast.FunctionDef)
        or has_unpacking(call)
    ):
        raise Refusal("unnamed", f"the arguments of {quoted(call or function)} cannot be changed")
    caller.conversion.adapt(frame)
    given = passed_arguments(frame)
    listed = function.args
    defaults = dict(zip(reversed(callee.scope.positional), reversed(listed.defaults), strict=False))
    defaults.update((p, d) for p, d in zip(listed.kwonlyargs, listed.kw_defaults, strict=True) if d)
    if old and old[0] in defaults and len(names) > 1:
        raise Refusal("unnamed", f"`{old[0].arg}` has a default, and would become two parameters")
    every = [*callee.scope.positional, *filter(None, [listed.vararg]), *listed.kwonlyargs]
    module = callee.scope.module
    spans = {p: (module.span(p)[0], module.span(defaults.get(p, p))[1]) for p in every}
    items = sorted([*call.args, *call.keywords], key=start)
    places = {
        p: caller.scope.module.span(
            above if isinstance(above := parent(given[p]), ast.keyword) else given[p]
        )
        for p in old
    }
    gone = old[bool(names) :]
    _remove(callee, list(spans.values()), [spans[p] for p in gone])
    _remove(caller, [caller.scope.module.span(item) for item in items], [places[p] for p in gone])
    if not names:
        return
    if old:
        callee.substitute(old[0], ", ".join(names))
        is_named = isinstance(parent(given[old[0]]), ast.keyword)
        pairs = [f"{name}={value}" for name, value in zip(names, values, strict=True)]
        caller.changes.spans[places[old[0]]] = ", ".join(pairs if is_named else values)
        return
    is_method = callee.scope.owner_class and "staticmethod" not in callee.scope.decorator_names
    if is_method:
        callee.substitute(every[0], ", ".join([every[0].arg, *names]))
    else:
        opening = module.source.text.index("(", module.span(function)[0])
        callee.changes.spans[opening, opening + 1] = (
            "(" + ", ".join(names) + ", " * bool(every or listed.kwarg)
        )
    assert frame.call
    if is_method and not frame.call.skipped:
        caller.substitute(call.args[0], ", ".join([caller.code(call.args[0]), *values]))
    else:
        opening = _opening(caller.scope.module, call)
        caller.changes.spans[opening, opening + 1] = "(" + ", ".join(values) + ", " * bool(items)


def _opening(module: Module, call: ast.Call) -> int:
    return module.source.text.index("(", module.span(call.func)[1])


def _remove(draft: Draft, items: list[Span], gone: list[Span]) -> None:
    text = draft.scope.module.source.text
    for index, span in enumerate(items):
        if span not in gone:
            continue
        if any(earlier not in gone for earlier in items[:index]):
            draft.changes.spans[items[index - 1][1], span[1]] = ""
        else:
            rest = text[span[1] :]
            comma = len(rest) - len(rest.lstrip().removeprefix(",").lstrip())
            draft.changes.spans[span[0], span[1] + comma] = ""
