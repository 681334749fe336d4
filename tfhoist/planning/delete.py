"""Construction that nothing ever runs or reads."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.regions.units import filled_names
from tfhoist.analysis.syntax.scopes import is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    is_within,
    literal,
    outermost_loop_or,
    parent,
    start,
)
from tfhoist.catalog.model import Effect
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

_LEAVE_NO_TRACE = (Effect.PURE, Effect.STATEFUL, Effect.RANDOM, Effect.GATHERS, Effect.SUMMARY)
_BY_NAME = (
    *("get_tensor_by_name", "get_operation_by_name", "convert_variables_to_constants"),
    *("save", "write_graph", "export_meta_graph"),
)


@dataclass(eq=False)
class Delete(Plan):
    statements: list[ast.stmt]

    def summary(self) -> str:
        return "Delete it"


def is_dead(region: Region) -> bool:
    """Whether every unit is a statement whose result no other code reads."""
    if not all(isinstance(unit, ast.stmt) for unit in region.units):
        return False
    if any(effect not in _LEAVE_NO_TRACE for _, (effect, _) in region.builds):
        return False
    builders = map(region.program.builders.of, region.functions)
    if any(map(region.outside_loads, region.bindings)) or any(b.effects for b in builders):
        return False
    for unit in region.units:
        if not all(map(region.is_internal, filled_names(unit))):
            return False
        if isinstance(unit, ast.AugAssign) and _is_read_elsewhere(region, unit.target):
            return False
    has_summary = any(build.action.effect is Effect.SUMMARY for build in region.builds)
    return not has_summary or not _may_be_merged(region)


def _is_read_elsewhere(region: Region, target: ast.expr) -> bool:
    if not isinstance(target, ast.Attribute):
        return not isinstance(target, ast.Name)
    reads = region.program.calls.reads_of(target)
    return not all(read is target or region.program.set_up.includes(read) for read in reads)


def _may_be_merged(region: Region) -> bool:
    """Whether a later `merge_all` could pick the summaries up."""
    program, first = region.program, region.units[0]
    outermost = outermost_loop_or(first)
    for name in ("merge_all", "merge_all_summaries", "SUMMARIES"):
        for read in program.calls.attribute_reads(region.scope.module, name):
            is_earlier = scope_of(read) is region.scope and start(read) < start(outermost)
            is_once = not program.repetition.cause(read, region.subject)
            if not (is_once and (is_earlier or scope_of(read).name == "__init__")):
                return True
    return False


def deletion(region: Region) -> Delete:
    program = region.program
    for node in (node for unit in region.units for node in ast.walk(unit)):
        if not isinstance(node, ast.Call):
            continue
        is_filling = isinstance(parent(node), ast.Expr)
        if node not in region.sites and not is_filling and not _is_harmless(region, node):
            raise Refusal("unnamed", f"{quoted(node)} would no longer run")
        name = argument(node, None, "name")
        if name and _may_be_looked_up(region, name):
            raise Refusal("unnamed", f"{quoted(node)} may be looked up by its name")
    for function in region.functions:
        builder = program.builders.of(function)
        if found := [*builder.effects, *builder.prints, *builder.unseen, *builder.unlisted]:
            raise Refusal(
                "unnamed", f"`{function.name}` does more than build ops: {quoted(found[0])}"
            )
    statements = [unit for unit in region.units if isinstance(unit, ast.stmt)]
    holder = parent(statements[0])
    if isinstance(holder, ast.If) and holder.body == statements and not holder.orelse:
        is_idle = not is_elif(holder) and program.invariance.is_pure(holder.test)
        return Delete([holder] if is_idle else statements)
    return Delete(statements)


def _may_be_looked_up(region: Region, name: ast.expr) -> bool:
    project, module, word = region.program.project, region.scope.module, literal(name)
    if not isinstance(word, str) or region.program.usage.of(module, *_BY_NAME):
        return True
    return any(
        re.search(rf"{re.escape(word)}\S*:\d", m.source.text) for m in project.companions(module)
    )


def _is_harmless(region: Region, call: ast.Call) -> bool:
    builds_inside = any(is_within(site, call) for site in region.sites)
    invariance = region.program.invariance
    return invariance.is_pure_call(call) if builds_inside else invariance.is_pure(call)
