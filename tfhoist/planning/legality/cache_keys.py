"""What built ops have to be looked up by, when they depend on something that changes."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import reaching, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Display,
    Function,
    assigned_value,
    call_taking,
    dotted,
    is_within,
    last_name,
    loops_around,
    own_nodes,
    parent,
    receiver,
    root,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog import framework
from tfhoist.catalog.model import CONTAINERS, GRAPH_OBJECTS, SCALARS, Effect, Kind, Role
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

_SIZES = {
    framework.VARIABLES: "len({tf}.global_variables())",
    framework.SUMMARIES: "len({tf}.get_collection({tf}.GraphKeys.SUMMARIES))",
    framework.TABLES: "len({tf}.get_collection({tf}.GraphKeys.TABLE_INITIALIZERS))",
}
_CODE = frozenset({Kind.FUNCTION, Kind.METHOD, Kind.CLASS, Kind.TENSORFLOW})
_HASHED_BY_VALUE = ({Kind.INT}, {Kind.FLOAT}, {Kind.STR}, {Kind.BOOL})


@dataclass(frozen=True)
class Key:
    """Something that the ops depend on. In the template, `{}` is the node's code."""

    template: str
    node: ast.expr | None = None


def collection_keys(program: Program, reader: ast.Call) -> list[Key]:
    """Collections only grow, so their size tells whether they have changed."""
    collection = program.builders.collection_read(reader)
    if collection is None:
        return []
    if collection not in _SIZES:
        raise Refusal(
            "unnamed", f"{quoted(reader)} reads a collection that may have grown in between"
        )
    keys = [Key(_SIZES[collection])]
    if "local" in ast.unparse(reader).lower() or "uninitialized" in last_name(reader.func):
        keys = [Key("len({tf}.local_variables())"), *keys[: "uninit" in last_name(reader.func)]]
    return keys


def object_key(region: Region, operand: ast.expr, around: ast.AST) -> Key | None:
    """The key for tensors, or for one of the project's own objects. None for anything else."""
    values = region.program.values
    kinds = values.kinds(operand) - {Kind.NONE}
    is_plain_object = (
        bool(kinds)
        and kinds <= _CODE | {Kind.INSTANCE}
        and all(
            not region.program.classes.method(value.ref, "__eq__")
            for value in values.of(operand)
            if value.kind is Kind.INSTANCE
        )
    )
    if not is_plain_object and not region.is_graph_object(operand):
        # Were it an array after all, its `id` would still serve.
        return Key("id({})", operand) if _is_unseen_and_constant(region, operand) else None
    if _is_made_anew(region.program, operand, around, 3):
        raise Refusal("unnamed", f"{quoted(operand)} is itself made anew each time")
    if not kinds & CONTAINERS:
        is_list = Kind.UNKNOWN in kinds and (
            isinstance(parent(operand), ast.For | ast.comprehension)
            or last_name(getattr(parent(operand), "func", operand)) in ("zip", "Saver", "gradients")
        )
        return Key("repr({})" if is_list else "{}", operand)
    if Kind.STREAM in kinds:
        raise Refusal("unnamed", f"{quoted(operand)} can be read only once")
    items = {
        item.kind for value in values.of(operand) for item in region.program.containers.items(value)
    }
    is_flat = items <= GRAPH_OBJECTS | {Kind.UNKNOWN} and Kind.NONE not in values.kinds(operand)
    if is_flat and kinds == {Kind.DICT}:
        return Key("tuple({}.items())", operand)
    # A tensor's repr holds its name, which is unique in its graph.
    return Key("tuple({})" if is_flat and kinds <= {Kind.LIST, Kind.TUPLE} else "repr({})", operand)


def _is_unseen_and_constant(region: Region, operand: ast.expr) -> bool:
    """Whether it comes from unseen code, and each caller always hands over the same one."""
    program, owner = region.program, root(operand)
    binding = sole_binding(owner)
    if not isinstance(binding, ast.arg) or not program.values.is_only(operand, {Kind.UNKNOWN}):
        return False
    lifetime = program.lifetimes.of(region.scope)
    if program.actions.is_used_as_data(operand) or program.invariance.variation(
        operand, lifetime, [binding]
    ):
        return False
    return _is_always_given(program, binding, 4)


def _is_always_given(program: Program, parameter: ast.arg, depth: int) -> bool:
    calls = program.calls.callers(scope_of(parameter))
    for call in calls:
        given = call.argument_for(parameter)
        if given is None or not depth or not dotted(given):
            return False
        extents = list(map(program.call_graph.extent, loops_around(call.site)))
        source = sole_binding(root(given))
        if isinstance(source, ast.arg) and not is_self(root(given)):
            if not _is_always_given(program, source, depth - 1):
                return False
        elif program.repetition.is_called_in_loop(scope_of(given)):
            extents.append(program.lifetimes.of(scope_of(given)))
        if any(program.invariance.variation(given, extent) for extent in extents):
            return False
    return bool(calls)


def _is_made_anew(program: Program, node: ast.expr, around: ast.AST, depth: int) -> bool:
    """Whether a new object is made for it on each pass of a loop, or each call of a function."""
    if isinstance(node, ast.Name):
        stores = list(reaching(node).bindings)
    elif isinstance(node, ast.Attribute):
        stores = list(program.classes.stores_named(scope_of(node).module, node.attr))
    else:
        owner = receiver(node)
        if owner and _is_made_anew(program, owner, around, depth):
            return True
        is_new = isinstance(node, ast.Lambda) or any(
            _constructs(program, n) for n in own_nodes(node)
        )
        return is_new and is_within(node, around)
    for store in stores if depth else ():
        if not is_within(store, around):
            continue
        if isinstance(store, Function):
            return True
        if isinstance(store, ast.arg) and _is_given_anew(program, store, depth - 1):
            return True
        source = assigned_value(store) or _unpacked(store)
        if source and _is_made_anew(program, source, around, depth - 1):
            return True
    owner = node.value if isinstance(node, ast.Attribute) else None
    return bool(owner and _is_made_anew(program, owner, around, depth))


def _is_given_anew(program: Program, parameter: ast.arg, depth: int) -> bool:
    """Whether each caller makes a new one for each call, so that a key would never be found."""
    calls = program.calls.callers(scope_of(parameter))
    for call in calls:
        given, scope = call.argument_for(parameter), scope_of(call.site)
        repeated = [scope.node] if program.repetition.is_called_in_loop(scope) else []
        around = next(iter([*loops_around(call.site), *repeated]), None)
        if around is None:
            continue
        if given is None or not _is_made_anew(program, given, around, depth):
            return False
    return any(
        loops_around(c.site) or program.repetition.is_called_in_loop(scope_of(c.site))
        for c in calls
    )


def _unpacked(store: ast.AST) -> ast.expr | None:
    return assigned_value(parent(store)) if isinstance(parent(store), ast.Tuple) else None


def _constructs(program: Program, node: ast.AST) -> bool:
    if not isinstance(node, ast.expr):
        return False
    is_new_object = isinstance(node, ast.Call) and Kind.CLASS in program.values.kinds(node.func)
    symbol = program.symbols.of(node)
    is_new_object |= bool(
        symbol and symbol.effect is Effect.NONE and symbol.result in GRAPH_OBJECTS
    )
    return is_new_object or bool(program.summaries.builds(node))


def value_keys(program: Program, operand: ast.expr) -> list[Key]:
    """`repr` keeps 1 and 1.0 apart, and serves for lists."""
    if isinstance(operand, ast.List | ast.Tuple):
        parts = [part for part in operand.elts if not isinstance(part, ast.Constant)]
        if not any(isinstance(part, ast.Starred) for part in parts):
            return [key for part in parts for key in value_keys(program, part)]
    kinds = program.values.kinds(operand) - {Kind.NONE}
    return [Key("{}" if kinds in _HASHED_BY_VALUE else "repr({})", operand)]


def is_shown_whole(program: Program, operand: ast.expr) -> bool:
    """Whether its `repr` tells all. A large array's does not, but no size or axis is one."""
    kinds = program.values.leaf_kinds(operand)
    if kinds <= SCALARS | {Kind.SETTING, Kind.TENSORFLOW, Kind.EXTERNAL}:
        return True
    whole = parent(operand) if isinstance(parent(operand), Display) else operand
    symbol = program.symbols.of(call) if (call := call_taking(whole)) else None
    is_static = symbol and symbol.parameters and program.actions.role(whole) is Role.STATIC
    return bool(is_static) and not kinds & GRAPH_OBJECTS
