"""The calls that the call graph may lack.

    agent.update(rate)              # `agent` is of unknown kind, so this may enter any `update`
    Thread(target=train).start()    # code outside the project calls `train`, with any arguments

An answer here only grows as the values do, so the fixed point can ask for it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import call_taking, is_called, last_name, parent, receiver
from tfhoist.analysis.values.classes import is_property
from tfhoist.analysis.values.value import NAMESPACES, UNLISTED, Call
from tfhoist.catalog.model import CONTAINERS, Kind

if TYPE_CHECKING:
    from tfhoist.analysis.values.fixed_point import FixedPoint

_FOREIGN = frozenset({Kind.UNKNOWN, Kind.EXTERNAL, Kind.TENSORFLOW})
# These look at a function or a class, or pass it on where `Calls.handed_to` follows.
_CALLS_NOTHING = frozenset(
    "isinstance issubclass super type hasattr getattr setattr callable print id repr str len vars "
    "functools.partial functools.wraps".split()
)
_FOLLOWED = (
    *(ast.AnnAssign, ast.NamedExpr, ast.IfExp, ast.BoolOp, ast.List, ast.Tuple, ast.Dict),
    *(ast.Subscript, ast.For, ast.comprehension, ast.Return),
)
_ONLY_LOOKED_AT = (ast.Compare, ast.If, ast.Assert, ast.UnaryOp, ast.Expr, ast.ClassDef, ast.Delete)


class UnresolvedCalls:
    def __init__(self, parts: FixedPoint) -> None:
        self._parts = parts

    def callers(self, function: Scope) -> frozenset[Call]:
        """The calls that may enter a function though their callee's value is unknown."""
        return self._parts.solver.ask(self._callers, function)

    def _callers(self, function: Scope) -> Iterator[Call]:
        if function.name in ("__init__", "__call__"):
            return
        for reference in filter(is_called, self._parts.calls.references(function)):
            site = parent(reference)
            assert isinstance(site, ast.Call)
            call = _as_written(site, function)
            if self._is_unknown(receiver(site) or site.func) and call.fits():
                yield call

    def callees(self, site: ast.Call) -> list[Scope]:
        """The methods that a call on an object of unknown kind may enter."""
        owner = receiver(site)
        if owner is None or not self._is_unknown(owner):
            return []
        named = self._parts.project.functions_named(scope_of(site).module, last_name(site.func))
        return [f for f in named if f.owner_class and _as_written(site, f).fits()]

    def _is_unknown(self, node: ast.expr) -> bool:
        values = self._parts.values.of(node)
        return any(value.kind is Kind.UNKNOWN and value != UNLISTED for value in values)

    def escapes(self, function: Scope) -> frozenset[ast.AST]:
        """The references through which a function gets to where it is not followed."""
        return self._parts.solver.ask(self._escapes, function)

    def _escapes(self, function: Scope) -> Iterator[ast.AST]:
        if is_property(function):
            return
        for reference in self._parts.calls.references(function):
            if not is_called(reference) and self._is_lost(reference):
                yield reference

    def _is_lost(self, reference: ast.AST) -> bool:
        above = parent(reference)
        if call := call_taking(reference):
            return self._is_lost_in(call, reference)
        if isinstance(above, ast.Assign):
            return not all(isinstance(target, ast.Name | ast.Attribute) for target in above.targets)
        if isinstance(above, ast.Attribute):
            is_container = self._parts.values.kinds(reference) & CONTAINERS
            return bool(is_container) and above.attr != "append"
        is_result = isinstance(above, ast.Lambda) and above.body is reference
        return not (is_result or isinstance(above, _FOLLOWED + _ONLY_LOOKED_AT))

    def _is_lost_in(self, call: ast.Call, given: ast.AST) -> bool:
        if any(not callee.parameter_for(given) for callee in self._parts.calls.callees(call)):
            return True
        for target in self._parts.results.targets(call):
            if target.kind in _FOREIGN and target.ref not in _CALLS_NOTHING:
                return True
        owner = receiver(call)
        kinds = self._parts.values.kinds(owner) if owner else frozenset()
        return last_name(call.func) != "append" and bool(kinds - NAMESPACES - {Kind.NONE})


def _as_written(site: ast.Call, function: Scope) -> Call:
    is_bound = function.owner_class and "staticmethod" not in function.decorator_names
    return Call(site, function, int(bool(is_bound)))
