"""A function that returns one assign for each value of a list can be given placeholders instead.

    def set_weights(self, values):
        return [v.assign(x) for v, x in zip(self.weights, values)]

    sess.run(net.set_weights(new))      new_inputs = [tf.placeholder(v.dtype.base_dtype)
                                                      for v in net.weights]
                                        set_weights_op = net.set_weights(new_inputs)

The function stays as it is. The caller has to be able to name the Variables.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.loops.invariance import Variation
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.passes import column_of
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    call_taking,
    dotted,
    last_name,
    loops_around,
    method_called_on,
    names_in,
    parent,
    receiver,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.analysis.values.value import Value
from tfhoist.catalog.model import Kind, Topic
from tfhoist.planning.legality.cache_keys import Key
from tfhoist.planning.legality.invariant import Inputs
from tfhoist.planning.placeholders.argument_slots import slot_of
from tfhoist.planning.placeholders.feed import Column, Feed, Shape
from tfhoist.planning.placeholders.shapes import takes_any_shape


class InputsOfAssigns(Inputs):
    """Knows what an assign shows of its operands."""

    def _add_changing(self, operand: ast.expr, variation: Variation) -> None:
        program = self._program
        # Whatever else callers may pass, an op is only ever built on a Variable.
        is_target = isinstance(operand, ast.Name) and _is_assigned(program, operand)
        is_mixed = program.values.holds_graph_objects(operand)
        is_mixed &= not self._region.is_graph_object(operand)
        is_key = is_target and is_mixed and not self._guard_of(operand)
        if is_key and not program.new_objects.maker(operand, self._region.subject, Kind.VARIABLE):
            self.keys.append(Key("repr({})", operand))
        else:
            super()._add_changing(operand, variation)

    def _add_value(self, operand: ast.expr, is_readable: bool) -> None:
        if column := _column_in_callee(self._region, operand):
            peer = column.peer_target
            self._add_feed(Feed(operand, operand, shape=Shape.ANY, peer=peer, column=column))
        else:
            super()._add_value(operand, is_readable)


def _is_assigned(program: Program, name: ast.Name) -> bool:
    call = method_called_on(name)
    action = program.actions.of(call) if call else None
    return bool(action and action.symbol and action.symbol.topic is Topic.ASSIGN)


def _column_in_callee(region: Region, operand: ast.expr) -> Column | None:
    program, site = region.program, call_taking(operand)
    callees = list(program.calls.callees(site)) if site else []
    parameter = callees[0].parameter_for(operand) if len(callees) == 1 else None
    loads = loads_of(parameter) if parameter else []
    if len(loads) != 1 or sole_binding(loads[0]) is not parameter or loops_around(loads[0]):
        return None
    pairs = call_taking(loads[0])
    if not pairs or program.values.of(pairs.func) != {Value(Kind.EXTERNAL, "zip")}:
        return None
    clause = parent(pairs)
    if not isinstance(clause, ast.For | ast.comprehension) or len(pairs.args) != 2:
        return None
    targets = [t for t in getattr(clause.target, "elts", ()) if isinstance(t, ast.Name)]
    if len(targets) != 2 or not all(map(takes_any_shape, region.builds)):
        return None
    target, peer = targets if column_of(targets[0]) is loads[0] else reversed(targets)
    items, peers = loads_of(target), column_of(peer)
    if len(items) != 1 or not peers or not _is_assigned_to(region, items[0], peer):
        return None
    if Kind.STREAM in program.values.kinds(peers) or not program.invariance.is_pure(peers):
        return None
    is_nameable = as_seen_by_caller(region, peers, operand) is not None
    return Column(clause, target, items[0], peer, peers) if is_nameable else None


def _is_assigned_to(region: Region, item: ast.Name, variable: ast.Name) -> bool:
    call = call_taking(item)
    action = region.program.actions.of(call) if call else None
    if not action or not action.symbol or action.symbol.topic is not Topic.ASSIGN:
        return False
    peer = slot_of(region.program, item, 0).peer
    is_whole = last_name(getattr(call, "func", item)).startswith("assign")
    return is_whole and peer is not None and sole_binding(peer) is variable


def as_seen_by_caller(
    region: Region, node: ast.expr, operand: ast.expr
) -> dict[ast.Name, ast.expr] | None:
    """The caller's expression for each local name in a callee's, or None if it lacks one."""
    site = call_taking(operand)
    assert site is not None
    (callee,) = region.program.calls.callees(site)
    spelled = {}
    for name in names_in(node):
        owner, binding = scope_of(name).owner_of(name.id), sole_binding(name)
        if owner is region.scope.owner_of(name.id):
            continue
        if is_self(name) and callee.skipped and last_name(site.func) == callee.function.name:
            given = receiver(site)
        else:
            given = callee.argument_for(binding) if isinstance(binding, ast.arg) else None
        if not given or not dotted(given) or region.is_internal(given):
            return None
        spelled[name] = given
    return spelled
