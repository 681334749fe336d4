"""Change what a function takes, in its definition and in one call."""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Frame
from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import has_unpacking, parent
from tfhoist.planning.queues.code import Code, Identifier, Keyword
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.plan import ListChange
from tfhoist.planning.queues.user_code import expression_of, written_arguments
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal


def passed_arguments(frame: Frame) -> dict[ast.arg, ast.expr]:
    """The expression that the frame's call gives each parameter."""
    call, node = frame.call, frame.scope.node
    if call is None or not isinstance(node, ast.FunctionDef | ast.Lambda):
        return {}
    parameters = [*frame.scope.positional, *node.args.kwonlyargs]
    return {p: given for p in parameters if (given := call.argument_for(p))}


def exchange(
    caller: Draft,
    callee: Draft,
    old: list[ast.arg],
    names: list[Identifier],
    values: list[Code],
) -> None:
    """Put new parameters in the place of the first old one, or at the front, and drop the rest."""
    frame = callee.frame
    caller.conversion.adapt(frame)
    assert frame.call
    call, function = _changeable(callee, frame.call.site, old)
    passed = passed_arguments(frame)
    given = [with_keyword(passed[parameter]) for parameter in old]
    parameters: list[Code] = list(names)
    if old:
        place = function.args.args.index(old[0])
        position = written_arguments(call).index(given[0])
        if isinstance(given[0], ast.keyword):
            values = [Keyword(name, value) for name, value in zip(names, values, strict=True)]
        first_default = len(function.args.args) - len(function.args.defaults)
        if place >= first_default:
            default = expression_of(function.args.defaults[place - first_default], callee.changes)
            parameters = [Keyword(name, default) for name in names]
    else:
        is_method = callee.scope.owner_class and "staticmethod" not in callee.scope.decorator_names
        place = 1 if is_method else 0
        position = place - frame.call.skipped
    callee.changes.parameters = ListChange(frozenset(old), place, tuple(parameters))
    change = ListChange(frozenset(given), position, tuple(values))
    if caller.changes.arguments.setdefault(call, change) != change:
        raise Refusal(
            "helper-cannot-change",
            f"{located(call)} may call several functions, which would need different arguments",
        )


def with_keyword(given: ast.expr) -> ast.expr | ast.keyword:
    above = parent(given)
    return above if isinstance(above, ast.keyword) else given


def has_plain_header(scope: Scope) -> bool:
    """Whether the parameters are written in a way that both Python 2 and 3 have."""
    function, module = scope.node, scope.module
    assert isinstance(function, ast.FunctionDef)
    first, last = module.span(function)[0], module.span(function.body[0])[0]
    is_python_3 = module.source.spelling(first, last) == module.source.text[first:last]
    return is_python_3 and not function.args.posonlyargs


def _changeable(
    callee: Draft, call: ast.AST, old: list[ast.arg]
) -> tuple[ast.Call, ast.FunctionDef]:
    function = callee.scope.node
    if isinstance(call, ast.Call) and isinstance(function, ast.FunctionDef):
        is_plain = has_plain_header(callee.scope) and set(old) <= set(function.args.args)
        has_generator = any(isinstance(given, ast.GeneratorExp) for given in call.args)
        if is_plain and not has_unpacking(call) and not has_generator:
            return call, function
    raise Refusal(
        "helper-cannot-change",
        f"{function_at(callee.scope)} would need other parameters, and tfhoist cannot rewrite "
        f"the way that {located(call)} passes them",
    )
