"""Construction that nothing ever runs or reads."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.regions.units import filled_names
from tfhoist.analysis.syntax.scopes import is_elif, operations_in
from tfhoist.analysis.syntax.tree import parent
from tfhoist.catalog.model import Effect
from tfhoist.planning.legality.collected_ops import later_readers
from tfhoist.planning.legality.harmless_early import catcher
from tfhoist.planning.legality.op_names import check_names, given_names
from tfhoist.planning.legality.random_streams import check_numpy_stream
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_EXPORTS = ("save", "write_graph", "export_meta_graph", "as_graph_def", "simple_save")
_LEAVE_NO_TRACE = (
    *(Effect.PURE, Effect.STATEFUL, Effect.RANDOM),
    *(Effect.GATHERS, Effect.SUMMARY, Effect.COLLECTS),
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
    if region.bindings and region.program.usage.reads_unnamed(region.scope):
        return False
    for unit in region.units:
        if not all(map(region.is_internal, filled_names(unit))):
            return False
        if isinstance(unit, ast.AugAssign) and _is_read_elsewhere(region, unit.target):
            return False
    return all(map(region.is_far_from, _readers(region)))


def _readers(region: Region) -> Iterator[ast.expr]:
    return (reader for build in region.builds for reader in later_readers(region, build))


def _is_read_elsewhere(region: Region, target: ast.expr) -> bool:
    if not isinstance(target, ast.Attribute):
        return not isinstance(target, ast.Name)
    lifetime = region.program.lifetimes.of(region.scope)
    reads = region.program.calls.reads_of(target)
    return any(read is not target and lifetime.holds(read) for read in reads)


def deletion(region: Region) -> Delete:
    program = region.program
    check_numpy_stream(region)
    _check_not_named(region)
    if handler := catcher(region.units[0], None):
        raise Refusal(
            "error-is-caught",
            f"the `except` at {place_of(handler, region.units[0])} may count on an error in "
            "building it",
        )
    if node := next(_effects(region), None):
        raise Refusal(
            "call-with-effects",
            f"{quoted(node)} ({place_of(node, node)}) may have an effect, and would no longer run",
        )
    for function in region.functions:
        builder = program.builders.of(function)
        if found := [*builder.effects, *builder.prints, *builder.unseen, *builder.unlisted]:
            raise Refusal(
                "builder-with-effects",
                f"`{function.name}` does more than build ops: {quoted(found[0])} "
                f"({place_of(found[0], region.units[0])})",
            )
    plan = Delete(_with_idle_test(region))
    if reader := next(_readers(region), None):
        plan.assumption = (
            f"this assumes that {quoted(reader)} ({place_of(reader, region.units[0])}) does not "
            "run afterwards, and find the op in its collection"
        )
    return plan


def _with_idle_test(region: Region) -> list[ast.stmt]:
    statements = [unit for unit in region.units if isinstance(unit, ast.stmt)]
    holder = parent(statements[0])
    if isinstance(holder, ast.If) and holder.body == statements and not holder.orelse:
        is_idle = not is_elif(holder) and region.program.invariance.is_pure(holder.test)
        return [holder] if is_idle else statements
    return statements


def _effects(region: Region) -> Iterator[ast.expr]:
    """The plain Python among the ops that does more than compute a value."""
    invariance = region.program.invariance
    yield from (operand for operand in region.operands if not invariance.is_pure(operand))
    for unit in region.units:
        for node in operations_in(unit):
            if not isinstance(node, ast.Call) or node in region.sites:
                continue
            is_filling = isinstance(parent(node), ast.Expr)
            is_plain = region.is_internal(node) and not region.program.actions.of(node)
            if is_plain and not is_filling and not invariance.is_pure_call(node):
                yield node


def _check_not_named(region: Region) -> None:
    check_names(region, is_shared_whole=False)
    names = given_names(region)
    exports = region.program.usage.of(region.scope.module, *_EXPORTS) if names else []
    if exports:
        raise Refusal(
            "looked-up-by-name",
            f"the op has the name {quoted(names[0])}, and another program may look it up in the "
            f"graph that {place_of(exports[0], names[0])} saves",
        )
