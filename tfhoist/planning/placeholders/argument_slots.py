"""The place of a changing value in an op, which decides how a placeholder can stand in.

    loss * scale                `scale` takes the dtype of its peer, `loss`
    tf.square(row)              `row` keeps its own dtype
    tf.read_file(name)          `name` is one string
    tf.split(x, count)          `count` has to be known at building, so it has no slot

A value that goes to one of the project's builders has the slot that it gets in there.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Display,
    ancestors,
    argument,
    arguments,
    call_taking,
    dotted,
    has_unpacking,
    last_name,
    names_in,
    parent,
    receiver,
    root,
)
from tfhoist.analysis.values.calls import in_source_order
from tfhoist.analysis.values.value import Call
from tfhoist.catalog.model import Kind, Role, Symbol
from tfhoist.planning.placeholders.tensor_dtypes import same_dtype
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


@dataclass(frozen=True)
class Slot:
    """The place of a value in an op."""

    role: Role
    peer: ast.expr | None = None
    call: ast.Call | None = None
    listed: ast.List | ast.Tuple | None = None
    """The list of peers that holds the value."""
    other_peers: tuple[ast.expr, ...] = ()
    """Those that it meets in its other uses. One placeholder has to suit them all."""


def slot_of(program: Program, node: ast.expr, depth: int) -> Slot:
    above, call = parent(node), call_taking(node)
    role = _role(program, node)
    if isinstance(above, Display):
        whole = program.actions.role(above)
        if whole is Role.PEERS and isinstance(above, ast.List | ast.Tuple):
            peer = _peer_among(program, node, above.elts)
            return Slot(Role.PEER, peer, call_taking(above), listed=above)
        if whole is Role.ROWS:
            return Slot(Role.ROWS, call=call_taking(above))
    if isinstance(above, ast.BinOp | ast.Compare | ast.AugAssign) and program.actions.of(above):
        sides = [child for child in ast.iter_child_nodes(above) if isinstance(child, ast.expr)]
        return Slot(Role.PEER, next(side for side in sides if side is not node))
    if _is_index(program, node):
        return Slot(Role.INDEX)
    if call and role is Role.PEER:
        return Slot(role, _peer_in_call(program, node, call), call)
    if call and role and role not in (Role.STATIC, Role.PEERS) and not has_unpacking(call):
        return Slot(role, call=call)
    if call and depth and program.call_graph.called(call):
        return _slot_in_builder(program, node, call, depth)
    taker = quoted(call.func) if call else "the code around it"
    raise Refusal(
        "not-feedable",
        f"{quoted(node)} changes, and {taker} ({place_of(node, node)}) cannot take it from a "
        "placeholder",
    )


def _role(program: Program, node: ast.expr) -> Role | None:
    call = call_taking(node)
    symbol = program.symbols.of(call) if call else None
    if not call or not symbol or not symbol.parameters_in_2 or node not in call.args:
        return program.actions.role(node)
    parameters = _parameters_as_spelled(program, call, symbol)
    roles = (role for at, (_, role) in enumerate(parameters) if argument(call, at) is node)
    return next(roles, Role.STATIC)


def _parameters_as_spelled(
    program: Program, call: ast.Call, symbol: Symbol
) -> tuple[tuple[str, Role], ...]:
    release = program.releases.of(scope_of(call).module)
    v1, spelled = program.releases.v1_spelling(call), dotted(call.func) or ""
    if release.major == 1 or (v1 and spelled.startswith(f"{v1}.")):
        return symbol.parameters
    if release.major == 2 and v1 == f"{last_name(root(call.func))}.compat.v1":
        return symbol.parameters_in_2
    raise Refusal(
        "depends-on-release",
        release.explained(
            f"{quoted(call.func)} takes its arguments in another order on TensorFlow 2"
        ),
    )


def _peer_in_call(program: Program, node: ast.expr, call: ast.Call) -> ast.expr | None:
    owner = receiver(call)
    if owner and program.actions.must_be_graph_object(owner):
        return owner
    peers = [given for given in arguments(call) if program.actions.role(given) is Role.PEER]
    return _peer_among(program, node, peers)


def _peer_among(program: Program, node: ast.expr, peers: list[ast.expr]) -> ast.expr | None:
    """The tensor whose dtype it takes; among plain values, the first one sets it."""
    for peer in peers:
        if peer is not node and not program.values.is_data(peer):
            return peer
    return None if peers[0] is node else peers[0]


def _is_index(program: Program, node: ast.expr) -> bool:
    for child, above in ancestors(node):
        if not isinstance(above, ast.Slice | ast.Tuple):
            is_slice = isinstance(above, ast.Subscript) and above.slice is child
            is_whole = program.values.is_only(
                node, {Kind.INT, Kind.NUMBER, Kind.DATA, Kind.UNKNOWN}
            )
            # None stands for a new axis, or for an open end.
            may_be_none = Kind.NONE in program.values.kinds(node)
            return bool(is_slice and is_whole and not may_be_none and program.actions.of(above))
    return False


def _slot_in_builder(program: Program, node: ast.expr, call: ast.Call, depth: int) -> Slot:
    """A builder can be handed a placeholder if all that it does with the value is build ops."""
    slots, echoes = [], []
    for callee in in_source_order(program.calls.callees(call)):
        parameter = callee.parameter_for(node)
        if parameter is None:
            continue
        for load in loads_of(parameter):
            inner = slot_of(program, load, depth - 1)
            slot = _seen_from_caller(program, inner, callee)
            slots.append(slot)
            is_named = inner.peer and parameter in map(sole_binding, names_in(inner.peer))
            if is_named or slot.peer is node:
                echoes.append(slot)
    # An operand that meets an op on itself has its own dtype there too.
    own = [slot for slot in slots if slot.role is Role.OWN]
    if own and all(slot in own or slot in echoes for slot in slots):
        slots = own
    is_converted = any(slot.role is Role.CONSTANT for slot in slots)
    if len({slot.role for slot in slots}) != 1 or (is_converted and len(slots) > 1):
        raise Refusal(
            "used-in-several-ways",
            f"{quoted(node)} changes, and {quoted(call.func)} uses it in ways that no one "
            "placeholder suits",
        )
    first, *others = [slot for slot in slots if slot not in echoes] or slots
    peers = [peer for slot in others for peer in (slot.peer, *slot.other_peers) if peer]
    return replace(first, other_peers=(*first.other_peers, *peers))


def _seen_from_caller(program: Program, slot: Slot, callee: Call) -> Slot:
    """The slot with peers that the caller can name, where the builder's own come from such."""

    def outside(peer: ast.expr) -> ast.expr:
        for tensor in same_dtype(program, peer):
            binding = sole_binding(tensor)
            if isinstance(binding, ast.arg) and (given := callee.argument_for(binding)):
                return given
            is_global = binding is not None and scope_of(binding) is not scope_of(tensor)
            if is_global or isinstance(tensor, ast.Attribute):
                return tensor
        return peer

    peer = slot.peer and outside(slot.peer)
    return replace(slot, peer=peer, other_peers=tuple(map(outside, slot.other_peers)))
