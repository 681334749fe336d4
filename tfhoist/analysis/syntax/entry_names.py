"""Functions whose names and signatures say that a framework, or a library's user, calls them."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from fnmatch import fnmatchcase

from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import parent
from tfhoist.catalog import conventions


def takes_data(parameter: ast.arg) -> bool:
    """Whether a framework supplies the parameter, and so with plain data: a request, an epoch."""
    function = scope_of(parameter)
    is_entry = conventions.CALLBACK.fullmatch(function.name) or handles_requests(function)
    return bool(is_entry) and not conventions.GRAPH_PARAMETER.search(parameter.arg)


def is_service(function: Scope) -> bool:
    return function.owner_class is not None and bool(conventions.SERVICE.fullmatch(function.name))


def handles_requests(function: Scope) -> bool:
    names = [parameter.arg for parameter in function.positional]
    if conventions.ROUTES.intersection(function.decorator_names) or "start_response" in names:
        return True
    cls = function.owner_class
    if cls is None:
        return names[:1] == ["request"] or names == ["event", "context"]
    bases = " ".join(map(ast.unparse, getattr(cls.node, "bases", ())))
    is_view = function.name in conventions.VERBS and conventions.VIEW_CLASS.search(bases)
    return bool(is_view or conventions.HANDLER.fullmatch(function.name) or "Servicer" in bases)


def converts_a_node(function: Scope) -> bool:
    """Whether it is given one node of a GraphDef, and reads `node.attr["value"]`."""
    return any(
        isinstance(parent(read), ast.Subscript) and isinstance(sole_binding(read.value), ast.arg)
        for read in function.body.attributes.get("attr", ())
    )


def is_named_in(function: Scope, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches the end of its dotted name: `save`, `Model.save`, `api.*`."""
    path = function.module.source.path.with_suffix("")
    modules = path.parent.parts if path.name == "__init__" else path.parts
    parts = [*modules, *function.qualified_name.split(".")]
    for pattern in patterns:
        wanted = pattern.split(".")
        if len(wanted) <= len(parts) and all(map(fnmatchcase, parts[-len(wanted) :], wanted)):
            return True
    return False
