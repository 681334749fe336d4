"""Harmless early? Building sooner, or under fewer conditions, must not raise or mean more."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.reaching import reaching, reaching_before
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    dotted,
    last_name,
    names_in,
    parent,
    start,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Kind

# Handlers for what only a run, or the user, can raise.
_NO_BUILD_ERRORS = re.compile(r"\berrors\.|OutOfRange|KeyboardInterrupt|StopIteration|SystemExit")


def _call_sites(program: Program, function: Scope) -> list[ast.AST]:
    callers = program.calls.callers(function) if function.is_function else ()
    ways = program.calls.leading_to(call.site for call in callers)
    return [site for sites in ways.values() for site in sites]


def own_dependency(program: Program, node: ast.AST) -> ast.expr | None:
    """The `control_dependencies` around a node, if there is one."""
    managers = contexts(program, node, None)
    return next(
        (m for m in managers if last_name(getattr(m, "func", m)) == "control_dependencies"), None
    )


def callers_dependency(program: Program, function: Scope) -> ast.expr | None:
    if not program.usage.of(function.module, "control_dependencies"):
        return None
    return next(
        filter(None, (own_dependency(program, s) for s in _call_sites(program, function))), None
    )


def expects(program: Program, node: ast.AST, error: str) -> bool:
    """Whether a `try` here or in a caller names an error of building, which a feed could lose."""
    return any(
        handler.type and error in ast.unparse(handler.type)
        for place in (node, *_call_sites(program, scope_of(node)))
        for child, above in ancestors(place)
        if isinstance(above, ast.Try) and child in above.body
        for handler in above.handlers
    )


def hazard(region: Region, operands: list[ast.expr], stop: ast.AST | None) -> ast.AST | None:
    """What speaks against building the region just before `stop`, or as its function starts."""
    for unit in region.units:
        if unit is stop:
            continue
        own = [operand for operand in operands if region.unit_of(operand) is unit]
        tests = list(tests_before(unit, stop))
        found = (
            _catcher(unit, stop)
            or next((test for test in tests if _tests_input(test, own)), None)
            or next((o for o in own if _may_be_missing(region.program, o, stop)), None)
        )
        if found:
            return found
        switch = next((test for test in tests if _is_switch(test)), None)
        if switch and (region.functions or not all(map(_cannot_raise, own))):
            return switch
    return None


def _catcher(node: ast.AST, stop: ast.AST | None) -> ast.AST | None:
    for child, above in ancestors(node, stop):
        for handler in above.handlers if isinstance(above, ast.Try) and child in above.body else ():
            caught = getattr(handler.type, "elts", [handler.type])
            if not all(kind and _NO_BUILD_ERRORS.search(ast.unparse(kind)) for kind in caught):
                return handler
    return None


def _paths(node: ast.AST) -> Iterator[str]:
    path = dotted(node)
    if path:
        yield path
    else:
        for child in ast.iter_child_nodes(node):
            yield from _paths(child)


def _tests_input(test: ast.expr, operands: list[ast.expr]) -> bool:
    inputs = {path + "." for operand in operands for path in _paths(operand)}
    tested = {path + "." for path in _paths(test)}
    return any(a.startswith(b) or b.startswith(a) for a in inputs for b in tested)


def _is_switch(test: ast.expr) -> bool:
    """Whether it is an option rather than a schedule such as `step % 100 == 0`."""
    if isinstance(parent(test), ast.While):
        return False
    if isinstance(test, ast.BoolOp):
        return any(map(_is_switch, test.values))
    return not any(isinstance(node, ast.Mod) for node in ast.walk(test))


def _cannot_raise(operand: ast.expr) -> bool:
    if isinstance(operand, ast.UnaryOp):
        return _cannot_raise(operand.operand)
    return isinstance(operand, ast.Name | ast.Constant)


def _may_be_missing(program: Program, operand: ast.expr, stop: ast.AST | None) -> bool:
    if Kind.NONE in program.values.kinds(operand):
        return True
    scope = scope_of(operand)
    for name in names_in(operand):
        if scope_of(name) is not scope or comprehension_binding(name):
            continue
        if scope.owner_of(name.id) is scope and name.id in scope.body.bindings:
            reach = reaching_before(stop, name.id) if isinstance(stop, ast.stmt) else reaching(name)
            if reach.is_open:
                return True
        elif (bindings := reaching(name).bindings) and all(map(_is_conditional, bindings)):
            return True
    attributes = [n for n in ast.walk(operand) if isinstance(n, ast.Attribute)]
    return any(_may_be_unset(program, node) for node in attributes)


def _is_conditional(binding: ast.AST) -> bool:
    if isinstance(binding, ast.arg | ast.alias):
        return False
    tests = [ast.unparse(test) for test in tests_before(binding, None)]
    is_global = last_name(binding) in scope_of(binding).body.outer_names
    return is_global or any("__name__" not in test for test in tests)


def _may_be_unset(program: Program, node: ast.Attribute) -> bool:
    for owner in program.values.of(node.value):
        if owner.kind is Kind.NONE:
            return True
        if owner.kind is Kind.INSTANCE and not program.classes.declared(owner.ref, node.attr):
            stores = program.classes.stores(owner.ref, node.attr)
            if not any(is_certain(program, store, node) for store in stores):
                return True
    return False


def is_certain(program: Program, store: ast.AST, use: ast.AST, depth: int = 4) -> bool:
    """Whether a store to an attribute surely happens before a use of it."""
    scope = scope_of(store)
    if any(not isinstance(parent(test), ast.Assert) for test in tests_before(store, None)):
        return False
    if scope.name == "__init__" or (scope is scope_of(use) and start(store) < start(use)):
        return True
    sites = (
        [call.site for call in program.calls.callers(scope)] if depth and scope.is_function else []
    )
    is_own = not isinstance(store, ast.Attribute) or is_self(store.value)
    return is_own and any(is_certain(program, site, use, depth - 1) for site in sites)
