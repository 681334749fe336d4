"""A constant that stands among the code for single examples, and serves only that, moves with it.

image = decode(record)                      def parse_record(record):
side = 2 * margin                     ->        image = decode(record)
image = crop(image, side)                       side = 2 * margin
                                                return crop(image, side)
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.pipelines.model import Step
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads
from tfhoist.analysis.syntax.tree import (
    block_of,
    is_load,
    is_within,
    literal,
    names_in,
    parent,
    start,
)
from tfhoist.catalog.model import SCALARS
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import Flow
from tfhoist.planning.queues.legality import site_in

_ARITHMETIC = ast.Constant | ast.Name | ast.BinOp | ast.UnaryOp | ast.Tuple | ast.List


def with_own_constants(
    draft: Draft, flows: list[Flow], moved: list[Step], loose: list[Step]
) -> list[Step]:
    """The steps that move, in order, with those loose ones that are dropped here to join them."""
    reads = [take for flow in flows for take in flow.takes if draft.frame in take.frame.lineage()]
    if not moved or not reads or not draft.scope.is_function:
        return moved
    first, last = min(start(site_in(draft.frame, take)) for take in reads), moved[-1].statement
    found = list(moved)
    for step in reversed(loose):
        statement = step.statement
        is_level = block_of(statement) is block_of(last) or parent(statement) in draft.split
        is_among = first < start(statement) < start(last) and is_level
        homes = [other.statement for other in found if draft.is_dropped(other.statement)]
        if is_among and step not in found and _serves_only(draft, statement, homes):
            draft.drop(statement)
            found.append(step)
    return sorted(found, key=lambda step: start(step.statement))


def _serves_only(draft: Draft, statement: ast.stmt, homes: list[ast.stmt]) -> bool:
    if not isinstance(statement, ast.Assign) or not _is_constant(draft, statement.value):
        return False
    scope = draft.scope
    targets = [name for target in statement.targets for name in getattr(target, "elts", [target])]
    for target in targets:
        if not isinstance(target, ast.Name) or all_bindings(scope, target.id) != [target]:
            return False
        loads = all_loads(scope, target.id)
        if not loads or not all(any(is_within(load, home) for home in homes) for load in loads):
            return False
    # What it reads has to be the same by the time that the function is called.
    return all(
        start(binding) < start(statement)
        for name in filter(is_load, names_in(statement))
        for binding in scope.body.bindings.get(name.id, ())
    )


def _is_constant(draft: Draft, value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        is_op = tensorflow_name(draft.program, value) == "constant"
        given = value.args[0] if value.args else value
        return is_op and all(literal(item) is not ... for item in getattr(given, "elts", [given]))
    nodes = [node for node in ast.walk(value) if isinstance(node, ast.expr)]
    # A list or an array might be changed in place before the function is called.
    return all(isinstance(node, _ARITHMETIC) for node in nodes) and all(
        _is_number(draft, node) for node in nodes if isinstance(node, ast.Name)
    )


def _is_number(draft: Draft, name: ast.Name) -> bool:
    value = draft.frame.values.get(name)
    is_known = value is not None and isinstance(value.constant, int | float)
    return is_known or draft.program.values.is_only(name, SCALARS)
