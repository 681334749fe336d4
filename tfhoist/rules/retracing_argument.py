"""`retracing-argument`: a `tf.function` is given a new Python value on each step."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.loops.repetition import Cause, Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import arguments
from tfhoist.analysis.traces import Trace, cause_of_remaking, is_traced, traces_in
from tfhoist.catalog.model import SCALARS
from tfhoist.planning.legality.few_values import Options
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import chain_remarks, loop_remark
from tfhoist.rules.rule import Fault, Rule, Search


def _find(search: Search) -> Iterator[Fault]:
    for module in search.modules:
        for trace in traces_in(search.program, module):
            if not cause_of_remaking(search.program, trace):
                yield from _faults(search.program, trace)


def _faults(program: Program, trace: Trace) -> Iterator[Fault]:
    for call in () if trace.has_signature else trace.calls:
        given = [node for node in arguments(call) if _is_python_value(program, node)]
        is_eager = given and not is_traced(program, scope_of(call))
        cause = program.repetition.cause(call, Subject(is_eager=True)) if is_eager else None
        if cause and (
            value := next((v for v in given if _keeps_changing(program, v, cause)), None)
        ):
            yield Fault(
                "retracing-argument",
                value,
                f"{quoted(call.func)} is traced again for each new Python value of {quoted(value)}",
                f"Pass a tensor, such as `tf.constant({quoted(value)[1:-1]})`, with the dtype that "
                "the function expects",
                refusal=Refusal(
                    "unnamed",
                    "a tensor cannot do all that a Python value can, and its dtype is a choice",
                ),
                loop=loop_remark(program, cause),
                chain=chain_remarks(cause),
            )


def _keeps_changing(program: Program, value: ast.expr, cause: Cause) -> bool:
    if cause.loop is None:
        return False
    scope, invariance = scope_of(value), program.invariance
    extent = program.lifetimes.of(scope) if cause.calls else program.call_graph.extent(cause.loop)
    options = Options(program, scope.node if cause.calls else cause.loop)
    return bool(invariance.variation(value, extent, follows=True)) and not options.has_few_values(
        value
    )


def _is_python_value(program: Program, node: ast.expr) -> bool:
    kinds = program.values.leaf_kinds(node)
    return bool(kinds) and kinds <= SCALARS and not isinstance(node, ast.Constant)


RULE = Rule("retracing-argument", _find)
