"""The definitions that fixes share. Each is written once in a module, and runs on Python 2.7."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import LoopStatement, start
from tfhoist.rewrites.calls import definition_code
from tfhoist.rewrites.workspace import Workspace

# The ops are kept on their graph, so they go when it does. Two threads may both build them, but
# each gets a whole set.
_ONCE_PER_GRAPH = '''\
def {name}(build):
    """Reuse the ops of `build` when graph and arguments are the same again."""

    def key_of(value):
        if isinstance(value, (list, tuple)):
            return tuple(map(key_of, value))
        return (type(value), value) if type(value).__hash__ else repr(value)

    def build_once(*args):{imports}
        graph = {tf}.get_default_graph()
        built = graph._built_once = getattr(graph, {attribute}, {{}})
        key = (build, key_of(args))
        if key not in built:
            built[key] = build(*args)
        return built[key]

    return build_once
'''

_TENSOR_DTYPE = '''\
def {name}(value):
    """The dtype that TensorFlow gives an array, a list or a number."""{imports}
    array = {np}.asarray(value)
    if not hasattr(value, {attribute}):
        if array.dtype == {np}.float64:
            return {tf}.float32
        if array.dtype == {np}.int64 and (array == array.astype({np}.int32)).all():
            return {tf}.int32
    return {tf}.as_dtype(array.dtype)
'''


def once_per_graph(workspace: Workspace, near: ast.AST) -> str:
    """The name of the decorator that remembers a builder's ops."""
    attribute = workspace.string(near, "_built_once")
    return _defined(workspace, near, "_once_per_graph", _ONCE_PER_GRAPH, 2, attribute=attribute)


def tensor_dtype(workspace: Workspace, near: ast.AST) -> str:
    """The name of the function that tells a value's dtype without adding an op."""
    words = {
        "attribute": workspace.string(near, "__array__"),
        "np": workspace.numpy(_first_user(scope_of(near).module, near)),
    }
    return _defined(workspace, near, "_tensor_dtype", _TENSOR_DTYPE, 1, **words)


def _defined(
    workspace: Workspace, near: ast.AST, wish: str, template: str, depth: int, **words: str
) -> str:
    module = scope_of(near).module
    if (module, wish) in workspace.shared:
        return workspace.shared[module, wish]
    home = _first_user(module, near)
    words["tf"], statement = workspace.tensorflow_outside(near)
    words["imports"] = f"\n{'    ' * depth}{statement}" if statement else ""
    assert isinstance(module.scope.node, ast.Module)
    for earlier in module.scope.node.body:
        if isinstance(earlier, ast.FunctionDef) and start(earlier) < start(near):
            ours = ast.parse(template.format(name=earlier.name, **words)).body[0]
            is_alone = len(module.scope.body.bindings[earlier.name]) == 1
            if is_alone and _without_docstring(earlier) == _without_docstring(ours):
                return earlier.name
    name = workspace.shared[module, wish] = workspace.names.module(home, wish, wish)
    code = definition_code(template.format(name=name, **words))
    workspace.editor(near).define_before(home, code)
    return name


def _without_docstring(function: ast.stmt) -> list[str]:
    assert isinstance(function, ast.FunctionDef)
    body = function.body[1:] if ast.get_docstring(function) else function.body
    return [ast.dump(node) for node in (function.args, *body)]


def _first_user(module: Module, near: ast.AST) -> ast.stmt:
    """The first top-level statement that could hold a leak, so that all fixes agree on it."""
    assert isinstance(module.scope.node, ast.Module)
    earlier = [s for s in module.scope.node.body if start(s) <= start(near)]
    holders = (ast.FunctionDef, ast.ClassDef, ast.With)
    for statement in earlier:
        if any(isinstance(node, (*holders, LoopStatement)) for node in ast.walk(statement)):
            return statement
    return earlier[-1]
