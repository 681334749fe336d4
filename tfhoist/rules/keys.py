"""What built ops have to be looked up by, when they depend on something that changes."""

from __future__ import annotations

import ast

from tfhoist.analysis.dependence import column_of, followed
from tfhoist.analysis.program import Program
from tfhoist.analysis.reaching import reaching
from tfhoist.analysis.regions import Region
from tfhoist.analysis.scopes import scope_of
from tfhoist.analysis.tree import (
    Display,
    Function,
    arguments,
    assigned_value,
    is_within,
    last_name,
    literal,
    loops_around,
    parent,
    receiver,
)
from tfhoist.catalog import framework
from tfhoist.catalog.model import CONTAINERS, GRAPH_OBJECTS, Effect, Kind
from tfhoist.rules.model import Refusal, quoted
from tfhoist.rules.plans import Key

_SIZES = {
    framework.VARIABLES: "len({tf}.global_variables())",
    framework.SUMMARIES: "len({tf}.get_collection({tf}.GraphKeys.SUMMARIES))",
    framework.TABLES: "len({tf}.get_collection({tf}.GraphKeys.TABLE_INITIALIZERS))",
}
_CODE = frozenset({Kind.FUNCTION, Kind.METHOD, Kind.CLASS, Kind.TENSORFLOW})
_HASHED_BY_VALUE = ({Kind.INT}, {Kind.FLOAT}, {Kind.STR}, {Kind.BOOL})


def collection_keys(program: Program, reader: ast.Call) -> list[Key]:
    """Collections only grow, so their size tells whether they have changed."""
    collection = program.builders.collection_read(reader)
    if collection is None:
        return []
    if collection not in _SIZES:
        raise Refusal(f"{quoted(reader)} reads a collection that may have grown in between")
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
        return None
    if _is_made_anew(region.program, operand, around, 3):
        raise Refusal(f"{quoted(operand)} is itself made anew each time")
    if not kinds & CONTAINERS:
        is_list = Kind.UNKNOWN in kinds and (
            isinstance(parent(operand), ast.For | ast.comprehension)
            or last_name(getattr(parent(operand), "func", operand)) in ("zip", "Saver", "gradients")
        )
        return Key("repr({})" if is_list else "{}", operand)
    if Kind.STREAM in kinds:
        raise Refusal(f"{quoted(operand)} can be read only once")
    items = {
        item.kind for value in values.of(operand) for item in region.program.containers.items(value)
    }
    is_flat = items <= GRAPH_OBJECTS | {Kind.UNKNOWN} and Kind.NONE not in values.kinds(operand)
    if is_flat and kinds == {Kind.DICT}:
        return Key("tuple({}.items())", operand)
    # A tensor's repr holds its name, which is unique in its graph.
    return Key("tuple({})" if is_flat and kinds <= {Kind.LIST, Kind.TUPLE} else "repr({})", operand)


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
        return is_within(node, around) and any(
            isinstance(inner, ast.Lambda) or _constructs(program, inner) for inner in ast.walk(node)
        )
    for store in stores if depth else ():
        if not is_within(store, around):
            continue
        if isinstance(store, Function):
            return True
        source = assigned_value(store) or _unpacked(store)
        if source and _is_made_anew(program, source, around, depth - 1):
            return True
    owner = node.value if isinstance(node, ast.Attribute) else None
    return bool(owner and _is_made_anew(program, owner, around, depth))


def _unpacked(store: ast.AST) -> ast.expr | None:
    return assigned_value(parent(store)) if isinstance(parent(store), ast.Tuple) else None


def _constructs(program: Program, node: ast.AST) -> bool:
    if not isinstance(node, ast.expr):
        return False
    is_new_object = isinstance(node, ast.Call) and Kind.CLASS in program.values.kinds(node.func)
    symbol = program.actions.symbol(node)
    is_new_object |= bool(
        symbol and symbol.effect is Effect.NONE and symbol.result in GRAPH_OBJECTS
    )
    return is_new_object or bool(program.summaries.builds(node))


def value_key(program: Program, operand: ast.expr) -> Key:
    """`repr` keeps 1 and 1.0 apart, and serves for lists."""
    kinds = program.values.kinds(operand) - {Kind.NONE}
    return Key("{}" if kinds in _HASHED_BY_VALUE else "repr({})", operand)


def has_few_values(program: Program, node: ast.AST, around: ast.AST, depth: int = 6) -> bool:
    """Whether an expression keeps coming back to the same few values: sizes, options, names."""

    def few(inner: ast.AST) -> bool:
        return depth > 0 and has_few_values(program, inner, around, depth - 1)

    values = program.values
    if isinstance(node, ast.Constant) or values.is_only(
        node, {Kind.SETTING, Kind.BOOL, Kind.TENSORFLOW}
    ):
        return True
    match node:
        case ast.Name():
            bindings = reaching(node).bindings
            sources = [_sources(program, binding, around) for binding in bindings]
            return all(found is not None and all(map(few, found)) for found in sources)
        case ast.Attribute():
            stores = program.classes.stores_named(scope_of(node).module, node.attr)
            changing = [store for store in stores if not program.changes.is_set_up(store)]
            is_plain = not values.kinds(node) & {Kind.ARRAY, Kind.DATA}
            return is_plain and all((v := assigned_value(s)) and few(v) for s in changing)
        case ast.BinOp(op=ast.Mod()) if not isinstance(literal(node.left), str):
            return few(node.right)
        case ast.Call(func=ast.Name(id="len")):
            return True
        case ast.Call():
            parts = [*filter(None, [receiver(node)]), *arguments(node)]
            parts = [p for p in parts if not values.is_only(p, {Kind.EXTERNAL})]
            is_array = Kind.ARRAY in values.kinds(node)
            return not is_array and program.changes.is_pure(node) and all(map(few, parts))
        case ast.Subscript():
            return few(node.value)
    children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return all(map(few, children))


def _sources(program: Program, binding: ast.AST, around: ast.AST) -> list[ast.expr] | None:
    """The expressions that give a binding its values, or None if they are many."""
    scope = scope_of(binding)
    if isinstance(binding, ast.arg):
        calls = program.calls.callers(scope)
        if not calls:
            return None
        return [given for call in calls if (given := call.argument_for(binding))]
    if isinstance(binding, ast.alias):
        return []
    if value := assigned_value(binding) or _unpacked(binding):
        is_once = not loops_around(binding) and not scope.is_function
        return (
            [] if is_once and not program.values.kinds(value) & {Kind.ARRAY, Kind.DATA} else [value]
        )
    source = column_of(binding)
    if source is None:
        return None
    if isinstance(followed(source), Display) and not isinstance(parent(binding), ast.Tuple):
        return [followed(source)] if getattr(followed(source), "elts", None) else None
    # An inner counter comes round again each time that the loop around it does.
    is_counter = isinstance(source, ast.Call) and last_name(source.func) in ("range", "xrange")
    is_inner = is_within(source, around) and parent(source) is not around
    return list(source.args) if is_counter and is_inner else None  # type: ignore[attr-defined]
