"""Which of a file's functions `tf.function` traces, as far as its text shows."""

from __future__ import annotations

import ast


def defined_names(tree: ast.AST) -> set[str]:
    return {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}


def traced_names(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and any(map(_is_tracer, node.decorator_list)):
            names.add(node.name)
        elif isinstance(node, ast.Call) and node.args and _is_tracer(node.func):
            names.add(_last_name(node.args[0]))
    return names - {""}


def _is_tracer(node: ast.expr) -> bool:
    return _last_name(node.func if isinstance(node, ast.Call) else node) == "function"


def _last_name(node: ast.expr) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Lambda():
            return "<lambda>"
    return ""
