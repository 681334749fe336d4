"""Assigns of plain values that `Variable.load` does just as well, with no op at all."""

from __future__ import annotations

import ast

from tfhoist.analysis.regions import Region
from tfhoist.analysis.runs import Run
from tfhoist.analysis.tree import (
    argument,
    arguments,
    block_of,
    dotted,
    last_name,
    parent,
    receiver,
    statement_of,
)
from tfhoist.catalog.model import Kind
from tfhoist.rules.earliness import callers_dependency, expects_type_error, own_dependency
from tfhoist.rules.plans import Load

_FIRST_WITH_LOAD = (1, 1)


def as_load(region: Region) -> Load | None:
    if len(region.sites) != 1 or len(region.uses.runs) != 1 or region.uses.escapes:
        return None
    program, (assign,), (run,) = region.program, region.sites, region.uses.runs
    if program.releases.of(region.scope.module).target < _FIRST_WITH_LOAD:
        return None
    action = program.actions.of(assign)
    name = action.symbol.name if action and action.symbol else ""
    if name not in ("assign", "VARIABLE.assign") or not isinstance(assign, ast.Call):
        return None
    is_method = name != "assign"
    variable = receiver(assign) if is_method else argument(assign, 0, "ref")
    value = argument(assign, int(not is_method), "value")
    if not variable or not value or len(arguments(assign)) != 2 - is_method:
        return None
    is_plain = program.values.is_data(value) or program.actions.is_used_as_data(value)
    if (
        not is_plain
        or program.values.kinds(variable) != {Kind.VARIABLE}
        or not _only_runs(region, run)
    ):
        return None
    # A constant is better served by one op, which needs no feed.
    if isinstance(value, ast.Constant) and dotted(variable) and region.level:
        return None
    if own_dependency(program, assign) or callers_dependency(program, region.scope):
        return None
    if expects_type_error(program, assign):
        return None
    statements = [unit for unit in region.units if isinstance(unit, ast.stmt)]
    clauses = _clauses(region, assign, run)
    if clauses is None or not _lead_up_to(statements, statement_of(run.call)):
        return None
    return Load(variable, value, run, clauses, statements)


def _only_runs(region: Region, run: Run) -> bool:
    """Whether the statement runs these ops, with no feed, and uses no result."""
    extras = [a for a in arguments(run.call) if a is not run.fetches and a is not run.session]
    is_whole = run.fetches in region.units or isinstance(run.fetches, ast.Name)
    is_run = last_name(run.call.func) in ("run", "eval") and not run.is_keras and not run.is_wrapped
    sources = region.uses.runs[run]
    is_named_once = (
        not isinstance(run.fetches, ast.Name)
        or [load for binding in region.bindings for load in region.outside_loads(binding)]
        == sources
    )
    is_simple = not run.session or dotted(run.session)
    return bool(
        is_run
        and is_whole
        and is_named_once
        and is_simple
        and not extras
        and isinstance(parent(run.call), ast.Expr)
    )


def _clauses(
    region: Region, assign: ast.Call, run: Run
) -> list[ast.comprehension | ast.For] | None:
    """The loops that make a list of the assigns, or None if the code is of another form."""
    whole: ast.AST = assign
    if last_name(parent(whole)) == "op":
        whole = parent(whole)
    above = parent(whole)
    if whole is run.fetches or (isinstance(above, ast.Assign) and region.units == [above]):
        return []
    if isinstance(above, ast.ListComp) and above.elt is whole:
        is_alone = region.units in ([above], [parent(above)])
        return list(above.generators) if is_alone else None
    match region.units:
        case [
            ast.Assign(value=ast.List(elts=[])),
            ast.For(body=[ast.Expr(value=call)], orelse=[]) as loop,
        ]:
            return (
                [loop]
                if call is above and last_name(getattr(call, "func", call)) == "append"
                else None
            )
    return None


def _lead_up_to(statements: list[ast.stmt], last: ast.stmt) -> bool:
    block = block_of(last)
    index = block.index(last)
    return block[max(index - len(statements), 0) : index] == statements
