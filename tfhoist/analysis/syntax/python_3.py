"""Whether a module can run only on Python 3, so that new code need not suit Python 2."""

from __future__ import annotations

import ast
from weakref import WeakKeyDictionary

from tfhoist.analysis.syntax.scopes import Module

_SYNTAX = (
    *(ast.JoinedStr, ast.Nonlocal, ast.AsyncFunctionDef, ast.YieldFrom, ast.AnnAssign),
    *(ast.MatMult, ast.NamedExpr, ast.Match),
)
_MODULES = frozenset({"urllib.request", "urllib.parse", "urllib.error", "http.server", "asyncio"})
_KNOWN: WeakKeyDictionary[Module, bool] = WeakKeyDictionary()


def needs_python_3(module: Module) -> bool:
    if module not in _KNOWN:
        _KNOWN[module] = not module.source.is_broken and _has_new_code(module)
    return _KNOWN[module]


def _has_new_code(module: Module) -> bool:
    text = module.source.text
    if text.startswith("#!") and "python3" in text.partition("\n")[0]:
        return True
    has_old_print = "print_function" not in module.words
    return any(_is_new(node, has_old_print) for node in ast.walk(module.scope.node))


def _is_new(node: ast.AST, has_old_print: bool) -> bool:
    """The walk goes through bodies that are not indexed, so no node is asked for its parent."""
    match node:
        case ast.arg(annotation=ast.expr()) | ast.FunctionDef(returns=ast.expr()):
            return True
        case ast.Call(func=ast.Name(id="super"), args=[]) | ast.keyword(arg="exist_ok"):
            return True
        case ast.Call(func=ast.Name(id="print"), keywords=[_, *_]):
            return has_old_print
        case ast.Raise(cause=ast.expr()):
            return True
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.ClassDef(bases=items):
            return any(isinstance(item, ast.Starred) for item in items)
        case ast.Module():
            return any(map(_imports_new_module, node.body))
        case ast.arguments():
            return bool(node.kwonlyargs)
        case ast.Dict():
            return None in node.keys
    return isinstance(node, _SYNTAX)


def _imports_new_module(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import(names=[ast.alias(name=name)]) | ast.ImportFrom(module=str(name)):
            return name in _MODULES
    return False
