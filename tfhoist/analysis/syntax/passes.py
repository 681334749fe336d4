"""How a value depends on the passes of a loop."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.syntax.reaching import loads_of, reaching, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Loop,
    assigned_value,
    call_taking,
    is_within,
    iterations,
    last_name,
    literal,
    names_in,
    parent,
    start,
)
from tfhoist.catalog import conventions

# A loop that the source limits to this many passes lists a few jobs; it does not train or serve.
_FEW = 3
_FEW_LISTED = 5
_MANY = 100


def is_short(loop: Loop) -> bool:
    sources = [source for _, source in iterations(loop)]
    return bool(sources) and all(map(_is_few, sources))


def is_long(loop: Loop) -> bool:
    """Whether the source shows more passes than a model has layers."""
    match loop:
        case ast.While(test=ast.Constant()):
            return True
        case ast.For(iter=ast.Call(func=ast.Name(id="range" | "xrange"), args=[*_, limit])):
            count = literal(limit)
            return isinstance(count, int) and count >= _MANY
    return False


def _is_few(source: ast.expr) -> bool:
    match source:
        case ast.List() | ast.Tuple() | ast.Set():
            is_plain = not any(isinstance(part, ast.Starred) for part in source.elts)
            return is_plain and len(source.elts) <= _FEW_LISTED
        case ast.Call(func=ast.Name(id="range" | "xrange"), args=[*_, limit]) if (
            len(source.args) < 3
        ):
            count = literal(limit)
            return isinstance(count, int) and count <= _FEW
        case ast.Call(func=ast.Name(id="zip" | "enumerate")):
            return any(map(_is_few, source.args))
    return False


def column_of(target: ast.AST) -> ast.expr | None:
    """What a loop's target takes its values from: the iterable, or its part in a `zip`."""
    above = parent(target)
    if isinstance(above, ast.For | ast.comprehension):
        return above.iter
    whole = column_of(above) if isinstance(above, ast.Tuple | ast.List) else None
    if isinstance(whole, ast.Call) and isinstance(above, ast.Tuple | ast.List):
        index = above.elts.index(target)  # type: ignore[arg-type]
        name = last_name(whole.func)
        if name in ("zip", "izip") and len(whole.args) == len(above.elts):
            return whole.args[index]
        if name == "enumerate" and whole.args:
            return whole.args[0]
    return whole


def depends_on_pass(node: ast.expr, loop: Loop) -> bool:
    """Whether the expression picks another object on each pass, by way of the loop's target."""
    targets = [target for target, _ in iterations(loop)]
    seen: set[ast.AST] = set()
    pending = [node]
    while pending:
        for name in _selectors(pending.pop()):
            for binding in reaching(name).bindings - seen:
                seen.add(binding)
                if any(is_within(binding, target) for target in targets):
                    return True
                source = assigned_value(binding) or column_of(binding)
                if source and is_within(binding, loop):
                    pending.append(source)
    return False


def _selectors(node: ast.AST) -> Iterator[ast.Name]:
    if isinstance(node, ast.Name):
        yield node
    # `items[step % n]` comes round to the same items again.
    elif not (isinstance(node, ast.BinOp) and _is_remainder(node)):
        for child in ast.iter_child_nodes(node):
            yield from _selectors(child)


def _is_remainder(node: ast.BinOp) -> bool:
    return isinstance(node.op, ast.Mod) and not isinstance(literal(node.left), str)


def followed(node: ast.expr) -> ast.expr:
    """The expression behind a name that one plain assignment binds, else the node itself."""
    for _ in range(8):
        binding = sole_binding(node)
        value = assigned_value(binding) if binding else None
        if value is None:
            break
        node = value
    return node


def names_behind(node: ast.expr) -> Iterator[ast.Name]:
    """The names that it reads, where a variable stands for what its scope gave it further up."""
    for name in names_in(node):
        source = followed(name)
        is_earlier = scope_of(source) is scope_of(name) and start(source) < start(name)
        yield from names_behind(source) if is_earlier else [name]


def walks_a_model(loop: Loop) -> bool:
    """Whether it goes through the nodes of a graph, or the entries of a checkpoint."""
    return any(
        conventions.MODEL_PARTS.fullmatch(last_name(part))
        for _, source in iterations(loop)
        for part in ast.walk(followed(source))
        if isinstance(part, ast.Attribute) or last_name(part) != "node"
    )


def is_collected(node: ast.expr, loop: Loop) -> bool:
    """Whether each pass adds this value to a list or a dict."""
    above = parent(node)
    if above is loop:
        return not isinstance(loop, ast.GeneratorExp)
    if isinstance(above, ast.Assign):
        target = above.targets[0]
        if isinstance(target, ast.Name):
            uses = [use for use in loads_of(target) if start(use) > start(node)]
            return any(is_within(use, loop) and is_collected(use, loop) for use in uses)
        return isinstance(target, ast.Subscript)
    call = call_taking(node)
    return call is not None and last_name(call.func) == "append"
