"""Which placeholder can stand in for a value. Its dtype and shape are shown, never guessed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tfhoist.analysis.effects.summaries import Build
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.passes import column_of
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    call_taking,
    is_within,
    last_name,
    literal,
    loops_around,
    names_in,
    parent,
    receiver,
    root,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import NUMBERS, Effect, Kind, Role
from tfhoist.planning.legality.harmless_early import expects
from tfhoist.planning.placeholders.argument_slots import Slot, slot_of
from tfhoist.planning.placeholders.evident_types import (
    DTYPE,
    evident_dtype,
    evident_rank,
    fetch_of,
    fetched_from,
    is_dense,
)
from tfhoist.planning.placeholders.feed import Column, Feed, Lift, Observing, Shape
from tfhoist.planning.placeholders.file_names import lift_for
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

# These choose their kernel, their dtype or their number of results by the static shape.
_READS_SHAPE = re.compile(
    r"image\.(?!resize_(area|bi|nearest)|convert_|flip_|per_image|encode_|adjust_brightness)"
    r"|layers\.|unstack|split|squeeze|flatten|rnn|conv\dd|convolution|pool|data\.|batch_dot"
    r"|while_loop|scan|map_fn|fold|resize_images|ctc|function"
)
_TAKES_TEXT = re.compile(r"identity|expand_dims|reshape|equal|assign|add|stack|shape|size|string")
_OTHER_FLOATS = ("float64", "float16", "double", "half", "bfloat16", "complex64", "complex128")


def feed_for(region: Region, operand: ast.expr, observing: Observing) -> Feed:
    """The feed for an operand that changes, without the runs that get it."""
    program = region.program
    if column := _column(region, operand):
        return Feed(operand, operand, shape=Shape.ANY, peer=column.peer_target, column=column)
    if lift := lift_for(program, operand):
        return _lifted(region, operand, lift)
    slot = slot_of(program, operand, 4)
    feed = Feed(operand, operand, is_array=program.values.is_only(operand, {Kind.ARRAY}))
    # What a run returns is an array, unless it is text or passes through unchanged.
    is_numeric = slot.role in (Role.OWN, Role.PEER, Role.FLOAT32) and not (
        slot.call and _TAKES_TEXT.search(last_name(slot.call.func))
    )
    fetch = fetch_of(program, operand)
    feed.is_array |= bool(is_numeric and fetch and is_dense(program, fetch))
    if slot.role is Role.CONSTANT and slot.call and slot.call is call_taking(operand):
        feed.replaced = slot.call
    feed.dtype_giver = _choose_dtype(region, feed, slot)
    if feed.dtype_giver:
        why = f"{quoted(operand)} changes, and takes its dtype from {feed.dtype_giver}"
        leave_dtype_to_a_run(feed, observing, why)
    _choose_shape(region, feed, slot)
    return feed


def leave_dtype_to_a_run(feed: Feed, observing: Observing, why: str) -> None:
    if observing is Observing.NOTHING:
        raise Refusal("unnamed", why)
    feed.dtype, feed.observes_dtype = None, True


def _lifted(region: Region, operand: ast.expr, lift: Lift) -> Feed:
    slot = slot_of(region.program, lift.computed, 3)
    is_text = slot.role is Role.TEXT and region.program.values.is_only(lift.computed, {Kind.STR})
    if not is_text:
        raise Refusal(
            "unnamed", f"{quoted(operand)} changes, and {quoted(lift.computed)} needs its value"
        )
    return Feed(operand, operand, "string", shape=Shape.SCALAR, lift=lift)


def _choose_dtype(region: Region, feed: Feed, slot: Slot) -> str | None:
    """Returns what gives the dtype, if that is out of the placeholder's reach."""
    program, value = region.program, feed.value
    kinds = program.values.kinds(value)
    symbol = program.symbols.of(slot.call) if slot.call else None
    if slot.role is Role.CONSTANT and slot.call and symbol:
        named = {keyword.arg for keyword in slot.call.keywords} - {"value", "dtype", "name"}
        if named or len(slot.call.args) > 2:
            raise Refusal(
                "unnamed", f"{quoted(value)} changes, and {quoted(slot.call.func)} reshapes it"
            )
        feed.stated_dtype = argument(slot.call, 1, "dtype")
        if feed.replaced is not slot.call:
            _pass_through(feed, slot.call, symbol.name)
            if feed.dtype and feed.dtype != "string" and not DTYPE.fullmatch(feed.dtype):
                return quoted(slot.call)
        if symbol.name.startswith("keras.") and not feed.stated_dtype:
            if program.usage.of(region.scope.module, "set_floatx"):
                return "`set_floatx`"
            feed.dtype = "float32"
    elif slot.role is Role.PEER and slot.peer:
        if _is_nameable(region, slot.peer, value):
            feed.peer = slot.peer
        elif kinds == {Kind.FLOAT} and not program.usage.of(region.scope.module, *_OTHER_FLOATS):
            feed.dtype = "float32"
        else:
            return quoted(slot.peer)
    elif slot.role is Role.TEXT:
        feed.dtype = "string"
    elif slot.role is Role.FLOAT32:
        if slot.call and symbol and argument(slot.call, symbol.position("dtype"), "dtype"):
            return quoted(slot.call)
        feed.dtype = "float32"
    elif slot.role is Role.INDEX and slot.call is None:
        feed.dtype = "int32"
    if feed.has_own_dtype:
        feed.dtype = evident_dtype(program, value)
    return None


def _pass_through(feed: Feed, conversion: ast.Call, name: str) -> None:
    """A builder's `constant` has to become `convert_to_tensor`, which takes a placeholder too."""
    if stated := feed.stated_dtype:
        spelled = literal(stated) if isinstance(stated, ast.Constant) else last_name(stated)
        feed.stated_dtype, feed.dtype = None, str(spelled)
    if name.startswith("keras.") or not receiver(conversion):
        raise Refusal(
            "unnamed", f"{quoted(feed.value)} changes, and {quoted(conversion)} needs its value"
        )
    feed.constant = conversion if name == "constant" else None


def _is_nameable(region: Region, peer: ast.expr, value: ast.expr) -> bool:
    """Whether the peer can be spelled where the placeholder is made."""
    if scope_of(peer) is not region.scope:
        site = call_taking(value)
        is_own = is_self(root(peer)) and site is not None and is_self(receiver(site) or site)
        name = last_name(root(peer))
        is_global = name and scope_of(peer).owner_of(name) is region.scope.owner_of(name)
        return isinstance(peer, ast.Name | ast.Attribute) and bool(is_own or is_global)
    unit = region.unit_of(peer)
    bindings = [b for name in names_in(peer) if (b := sole_binding(name))]
    is_block = hasattr(unit, "body") and region.is_internal(peer)
    return not is_block and not any(unit and is_within(binding, unit) for binding in bindings)


def _choose_shape(region: Region, feed: Feed, slot: Slot) -> None:
    program = region.program
    builds = list(_builds_on(region, feed))
    unit = region.unit_of(feed.value)
    assert unit is not None
    described = region.uses_of(region.downstream(unit)).described
    functions = [inner for f in region.functions for inner in program.builders.of(f).functions]
    reads = [*described, *(node for unit in region.units for node in ast.walk(unit))]
    reads += [n for f in functions for nodes in f.body.attributes.values() for n in nodes]
    is_shape_read = expects(program, feed.value, "ValueError") or any(
        isinstance(node, ast.Attribute)
        and node.attr in ("shape", "get_shape")
        and program.values.is_tensor(node.value)
        for node in reads
    )
    takes_any = not is_shape_read and all(map(_takes_any_shape, builds))
    takes_vague = not is_shape_read and all(map(_takes_unknown_sizes, builds))
    is_scalar = program.values.is_only(feed.value, NUMBERS | {Kind.STR})
    if slot.role is Role.INDEX and slot.call is None:
        feed.shape = Shape.SCALAR
        if isinstance(parent(feed.value), ast.Slice) and not takes_vague:
            raise Refusal(
                "unnamed", f"{quoted(feed.value)} changes, and later ops need the slice's size"
            )
    elif slot.role is Role.ROWS and slot.call and last_name(slot.call.func) == "from_tensor_slices":
        feed.shape = Shape.ROWS
    elif is_scalar or (slot.role is Role.TEXT and _takes_one_text(slot)):
        feed.shape = Shape.SCALAR
    elif (
        (feed.has_own_dtype or not takes_any)
        and takes_vague
        and (source := fetched_from(program, feed.value))
    ):
        feed.source, feed.shape = source, Shape.OF_SOURCE
    elif takes_any or (
        slot.role is Role.TEXT and slot.call and "Dataset" in last_name(slot.call.func)
    ):
        feed.shape = Shape.ANY
    elif takes_vague:
        feed.shape, feed.rank = Shape.RANK, evident_rank(program, feed.value)


def _takes_one_text(slot: Slot) -> bool:
    name = last_name(slot.call.func) if slot.call else ""
    return bool(re.match(r"(read|write)_file|decode_(jpeg|png|gif|bmp|image)|parse_single", name))


def _takes_any_shape(build: Build) -> bool:
    symbol = build.action.symbol
    return symbol.any_shape if symbol else build.action.effect is Effect.PURE


def _takes_unknown_sizes(build: Build) -> bool:
    effect, symbol = build.action
    is_plain = effect is Effect.PURE and symbol is not None and not _READS_SHAPE.search(symbol.name)
    return is_plain or _takes_any_shape(build)


def _builds_on(region: Region, feed: Feed) -> Iterator[Build]:
    """The ops that the placeholder's shape can reach."""
    summaries = region.program.summaries
    unit = region.unit_of(feed.value)
    assert unit is not None
    later = region.downstream(unit)
    for site in region.sites:
        own = region.unit_of(site)
        if own in later and (
            own is not unit or hasattr(unit, "body") or is_within(feed.value, site)
        ):
            yield from summaries.builds(site)
            for function in region.program.call_graph.handed(site):
                yield from summaries.built_by(function)


def _column(region: Region, operand: ast.expr) -> Column | None:
    """`[v.assign_add(d) for v, d in zip(variables, deltas)]`, where the deltas change."""
    pairs = call_taking(operand)
    clause = parent(pairs) if pairs and last_name(pairs.func) in ("zip", "izip") else None
    if not isinstance(clause, ast.For | ast.comprehension) or getattr(clause, "ifs", None):
        return None
    targets = [t for t in getattr(clause.target, "elts", ()) if isinstance(t, ast.Name)]
    target = next((t for t in targets if column_of(t) is operand), None)
    loads = loads_of(target) if target else []
    if (
        not target
        or len(loads) != 1
        or len(loops_around(loads[0])) != len(loops_around(operand)) + 1
    ):
        return None
    item: ast.expr = loads[0]
    while isinstance(above := parent(item), ast.BinOp | ast.UnaryOp) and above not in region.sites:
        item = above
    slot = slot_of(region.program, item, 0)
    peer = slot.peer and sole_binding(root(slot.peer))
    peers = column_of(peer) if peer in targets and isinstance(slot.peer, ast.Name) else None
    if not isinstance(peer, ast.Name) or not peers or not all(map(_takes_any_shape, region.builds)):
        return None
    return Column(clause, target, item, peer, peers)
