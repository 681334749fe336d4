"""Join what a run has measured to what the rules find.

Growth that a finding accounts for gives that finding its cost. For the rest, the rules look again
with the run as a witness to what builds and who calls it. What they still miss is reported as the
run saw it, with no fix.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.syntax.tree import is_within, loops_around, statement_of
from tfhoist.analysis.syntax.witness import Route, Witness, statement_at
from tfhoist.findings import Growth, TracedLine
from tfhoist.planning.refusals import Refusal
from tfhoist.rules.reference import RULES
from tfhoist.rules.rule import Fault, is_silenced
from tfhoist.rules.search import find_faults

_ASSUMPTION = "this assumes that what the run showed holds on every run"
_ADVICE = {
    "repeated-op": "Build it once, before the loop, with a placeholder for whatever changes",
    "repeated-tf-function": "Make the `tf.function` once, and call it with tensors of one shape",
}


def with_growth(
    faults: list[Fault],
    growths: Sequence[Growth],
    modules: Mapping[Path, Module],
    targets: Collection[Path],
    analyse: Callable[..., Program],
    wants: Callable[[str, str | None], bool],
) -> list[Fault]:
    routes = {g: _routes(g, modules) for g in growths if g.line.path in modules}
    routes = {growth: own for growth, own in routes.items() if own and not _is_silenced(own)}
    faults, rest = _shared_out(faults, routes)
    rest = {growth: own for growth, own in rest.items() if growth.line.path in targets}
    if not rest:
        return faults
    witness = Witness([route for own in rest.values() for route in own])
    asked = [modules[path] for path in targets if path in modules]
    # Every rule looks, so that what an ignored rule accounts for stays ignored.
    again = find_faults(partial(analyse, witness=witness), asked, lambda *_: True).faults
    known = {fault.node for fault in faults}
    again, rest = _shared_out([fault for fault in again if fault.node not in known], rest)
    found = [_on_assumption(fault) for fault in again if fault.growth]
    found += [_as_seen(growth, own[0]) for growth, own in rest.items()]
    return [*faults, *(fault for fault in found if wants(fault.rule, fault.formerly))]


def _routes(growth: Growth, modules: Mapping[Path, Module]) -> list[Route]:
    found: list[Route] = []
    for route in growth.routes:
        statements = [_statement(line, modules) for line in route]
        if statements[0]:
            found.append([statement for statement in statements if statement])
    return found


def _statement(line: TracedLine, modules: Mapping[Path, Module]) -> ast.stmt | None:
    module = modules.get(line.path)
    if module is None:
        return None
    texts = enumerate(module.source.text.split("\n"), 1)
    numbers = [number for number, text in texts if text.strip() == line.code]
    nearest = min(numbers, key=lambda number: abs(number - line.number), default=None)
    return statement_at(module, nearest) if nearest else None


def _is_silenced(routes: list[Route]) -> bool:
    return any(is_silenced(rule.name, route) for route in routes for rule in RULES)


def _shared_out(
    faults: list[Fault], routes: dict[Growth, list[Route]]
) -> tuple[list[Fault], dict[Growth, list[Route]]]:
    """The faults, each with the growth that it accounts for, and the growth that is left."""
    faults, rest = list(faults), {}
    for growth, own in routes.items():
        owners = (
            index
            for route in own
            for statement in route
            for index, fault in enumerate(faults)
            if _accounts_for(fault, statement, growth)
        )
        if (index := next(owners, None)) is None:
            rest[growth] = own
        else:
            faults[index] = replace(faults[index], growth=(*faults[index].growth, growth))
    return faults, rest


def _accounts_for(fault: Fault, statement: ast.stmt, growth: Growth) -> bool:
    nodes = [fault.node, *fault.covers]
    if growth.traces_per_step:
        # A function is traced where it is called, which may be far from where it is made.
        nodes += [node for node, _ in fault.chain]
    return any(statement_of(node) is statement or is_within(statement, node) for node in nodes)


def _on_assumption(fault: Fault) -> Fault:
    for plan in (fault.plan, fault.incomplete):
        if plan and _ASSUMPTION not in (plan.assumption or ""):
            plan.assumption = "; ".join(filter(None, [_ASSUMPTION, plan.assumption]))
    return fault


def _as_seen(growth: Growth, route: Route) -> Fault:
    rule = "repeated-tf-function" if growth.traces_per_step else "repeated-op"
    does = "traces a function again" if growth.traces_per_step else "adds to the graph"
    loops = [loop for statement in route for loop in loops_around(statement)]
    return Fault(
        rule,
        route[0],
        f"this line, or a library that it calls, {does} as the program runs",
        _ADVICE[rule],
        refusal=Refusal("seen-only-in-run", "the source does not show what builds here"),
        loop=(loops[0], "this loop repeats it") if loops else None,
        growth=(growth,),
        is_only_measured=True,
    )
