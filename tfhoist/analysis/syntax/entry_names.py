"""Functions whose names and signatures say that a framework, or a library's user, calls them."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.scopes import Scope, scope_of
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
