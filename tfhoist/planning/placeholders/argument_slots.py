"""The place of a changing value in an op, which decides how a placeholder can stand in."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.tree import (
    Display,
    ancestors,
    call_taking,
    has_unpacking,
    names_in,
    parent,
    receiver,
)
from tfhoist.analysis.values.calls import in_source_order
from tfhoist.catalog.model import Kind, Role
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


@dataclass(frozen=True)
class Slot:
    """The place of a value in an op."""

    role: Role
    peer: ast.expr | None = None
    call: ast.Call | None = None


def slot_of(program: Program, node: ast.expr, depth: int) -> Slot:
    above, call = parent(node), call_taking(node)
    role = program.actions.role(node)
    if isinstance(above, Display):
        whole = program.actions.role(above)
        if whole is Role.PEERS:
            return Slot(Role.PEER, _peer_among(program, node, getattr(above, "elts", [])))
        if whole is Role.ROWS:
            return Slot(Role.ROWS, call=call_taking(above))
    if isinstance(above, ast.BinOp | ast.Compare | ast.AugAssign) and program.actions.of(above):
        sides = [child for child in ast.iter_child_nodes(above) if isinstance(child, ast.expr)]
        return Slot(Role.PEER, next(side for side in sides if side is not node))
    if _is_index(program, node):
        return Slot(Role.INDEX)
    if call and role is Role.PEER:
        given = [a for a in (receiver(call), *call.args, *(k.value for k in call.keywords)) if a]
        peers = [a for a in given if program.actions.role(a) is Role.PEER]
        action = program.actions.of(call)
        is_method = action and action.symbol and action.symbol.name.startswith("VARIABLE.")
        return Slot(role, given[0] if is_method else _peer_among(program, node, peers), call)
    if call and role not in (None, Role.STATIC, Role.PEERS) and not has_unpacking(call):
        assert role is not None
        return Slot(role, call=call)
    if call and depth and program.call_graph.called(call):
        return _slot_in_builder(program, node, call, depth)
    taker = f" to {quoted(call.func)}" if call else ""
    raise Refusal(
        "unnamed", f"{quoted(node)} changes, and as given{taker} it cannot come from a placeholder"
    )


def _peer_among(program: Program, node: ast.expr, peers: list[ast.expr]) -> ast.expr | None:
    """The tensor whose dtype it takes; among plain values, the first one sets it."""
    tensors = [p for p in peers if p is not node and not program.values.is_data(p)]
    return next(iter(tensors), peers[0] if peers[0] is not node else None)


def _is_index(program: Program, node: ast.expr) -> bool:
    for child, above in ancestors(node):
        if not isinstance(above, ast.Slice | ast.Tuple):
            is_slice = isinstance(above, ast.Subscript) and above.slice is child
            is_whole = program.values.is_only(
                node, {Kind.INT, Kind.NUMBER, Kind.DATA, Kind.UNKNOWN}
            )
            return bool(is_slice and is_whole and program.actions.of(above))
    return False


def _slot_in_builder(program: Program, node: ast.expr, call: ast.Call, depth: int) -> Slot:
    """A builder can be handed a placeholder if all that it does with the value is build ops."""
    slots, echoes = [], []
    for callee in in_source_order(program.calls.callees(call)):
        parameter = callee.parameter_for(node)
        for load in loads_of(parameter) if parameter else ():
            slot = slot_of(program, load, depth - 1)
            if slot.peer and parameter in map(sole_binding, names_in(slot.peer)):
                echoes.append(slot)
            binding = sole_binding(slot.peer) if slot.peer else None
            if isinstance(binding, ast.arg):
                slot = Slot(slot.role, callee.argument_for(binding) or slot.peer)
            slots.append(slot)
    # An operand that meets an op on itself has its own dtype there too.
    own = [slot for slot in slots if slot.role is Role.OWN]
    slots = own if own and all(s in own or s in echoes for s in slots) else slots
    if len({slot.role for slot in slots}) != 1:
        raise Refusal(
            "unnamed", f"{quoted(node)} changes, and {quoted(call.func)} uses it in several ways"
        )
    if slots[0].role is Role.CONSTANT and len(slots) > 1:
        raise Refusal("unnamed", f"{quoted(node)} changes, and {quoted(call.func)} needs its value")
    return slots[0]
