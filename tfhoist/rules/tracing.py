"""What the rules on TensorFlow 2's traces share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.traces.origins import Origins
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.rules.causes import chain_remarks, loop_remark
from tfhoist.rules.rule import Fault, Search


def in_each_module(
    faults_in: Callable[[Origins, Module], Iterable[Fault]],
) -> Callable[[Search], Iterator[Fault]]:
    def find(search: Search) -> Iterator[Fault]:
        origins = Origins(search.program)
        for module in search.each_module():
            yield from faults_in(origins, module)

    return find


def attempt(planner: Callable[..., Plan], *given: object) -> Plan | Refusal:
    try:
        return planner(*given)
    except Refusal as refusal:
        return refusal


def fault(
    rule: str,
    program: Program,
    node: ast.AST,
    cause: Cause,
    message: str,
    advice: str,
    outcome: Plan | Refusal,
    covers: tuple[ast.AST, ...] = (),
) -> Fault:
    """`advice` says what to do by hand, where the outcome is a refusal."""
    plan = outcome if isinstance(outcome, Plan) else None
    return Fault(
        rule,
        node,
        message,
        plan.summary() if plan else advice,
        plan,
        outcome if isinstance(outcome, Refusal) else None,
        loop_remark(program, cause),
        chain_remarks(cause),
        covers,
    )
