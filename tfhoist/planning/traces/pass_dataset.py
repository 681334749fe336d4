"""Build a function's Dataset before the loop that calls it, and pass that in place of the data.

def score(model, rows):                 def score_dataset(rows):
    batches = slices(rows).map(f)           return slices(rows).map(f)
    ...                                 def score(model, batches): ...
for epoch in epochs:                    batches = score_dataset(held_out)
    score(model, held_out)              for epoch in epochs:
                                            score(model, batches)
"""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import loads_of, reaching, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    dotted,
    has_unpacking,
    is_within,
    loops_around,
    root,
    statement_of,
)
from tfhoist.analysis.traces.origins import default_of
from tfhoist.analysis.traces.rebuilt import Rebuilt
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Kind
from tfhoist.planning.plans import Plan
from tfhoist.planning.traces.places import is_sure_to_run


@dataclass(eq=False)
class PassDataset(Plan):
    value: ast.expr
    feeders: tuple[ast.stmt, ...]
    site: ast.Call
    """The one call of the function."""
    anchor: ast.stmt
    """The loop around that call."""
    given: dict[ast.arg, ast.expr]
    """The parameters that the Dataset is built from, and their values. It goes before the first."""
    spent: list[ast.arg]
    """Those that nothing else reads."""

    def summary(self) -> str:
        return "Build it once, before the loop, and pass it in"


def plan_passing(program: Program, built: Rebuilt, local: list[ast.Name]) -> PassDataset | None:
    """`local` are the function's variables that the Dataset reads."""
    function, loop = scope_of(built.value), built.cause.loop
    node = function.node
    if loop is None or not isinstance(node, ast.FunctionDef) or program.complete.gap(function):
        return None
    call, *others = program.complete.callers(function)
    site = call.site
    if others or not isinstance(site, ast.Call) or has_unpacking(site) or call.partial:
        return None
    is_near = scope_of(site) is scope_of(loop) and scope_of(site).module is function.module
    is_unconditional = all(is_sure_to_run(part, node) for part in built.parts)
    if not is_near or not is_unconditional or loops_around(built.value) or node.args.posonlyargs:
        return None
    given = {}
    for name in local:
        parameter = sole_binding(name)
        if (
            not isinstance(parameter, ast.arg)
            or parameter not in function.positional
            or is_self(name)
        ):
            return None
        value = call.argument_for(parameter) or default_of(parameter)
        if value is None or not _is_at_hand(program, value, is_within(value, site)):
            return None
        given[parameter] = value
    given = {parameter: given[parameter] for parameter in function.positional if parameter in given}
    spent = [p for p in given if all(load in local for load in loads_of(p))]
    first = next(iter(given), None)
    if first is None or default_of(first) or given[first] not in site.args:
        return None
    return PassDataset(built.value, built.feeders, site, statement_of(loop), given, spent)


def _is_at_hand(program: Program, value: ast.expr, is_argument: bool) -> bool:
    """Whether it can be read before the loop, whatever guards the call."""
    if isinstance(value, ast.Constant):
        return value.value is not None
    name = root(value)
    is_bound = isinstance(name, ast.Name) and not reaching(name).is_open
    is_data = not program.values.leaf_kinds(value) & {
        Kind.VARIABLE
    } and Kind.NONE not in program.values.kinds(value)
    return is_argument and bool(dotted(value)) and is_bound and is_data
