"""The attributes that may be a method, told from syntax alone.

Hundreds of classes may have a `predict(self, batch)`. They share one list.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable
from itertools import chain, islice

from tfhoist.analysis import limits
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import Function, parent
from tfhoist.analysis.values.classes import is_property, is_self
from tfhoist.analysis.values.value import Call


def signature_of(method: Scope) -> Hashable:
    """The same for two methods that take the same calls."""
    assert isinstance(method.node, Function)
    listed = method.node.args
    parameters = tuple((each.arg, each in method.defaults) for each in method.parameters)
    return parameters, len(method.positional), listed.vararg is None, listed.kwarg is None


class FittingReads:
    def __init__(self, reads: list[ast.Attribute], method: Scope) -> None:
        self.reads = reads if is_property(method) else [r for r in reads if _may_take(r, method)]
        self.costly: list[int] = []
        """The numbers of those whose owner only a search for callers may show."""
        self._quick: list[int] = []
        self._costly_in: dict[Module, list[int]] = defaultdict(list)
        for number, read in enumerate(self.reads):
            if _is_quick_to_resolve(read.value):
                self._quick.append(number)
            else:
                self.costly.append(number)
                self._costly_in[scope_of(read).module].append(number)

    def capped(self, near: list[Module]) -> list[ast.Attribute]:
        """All the quick ones, and as many others as the cap allows, from these modules first."""
        first = {number: None for module in near for number in self._costly_in.get(module, ())}
        rest = (number for number in self.costly if number not in first)
        kept = islice(chain(first, rest), limits.METHOD_READS)
        return [self.reads[number] for number in sorted(chain(self._quick, kept))]


def _may_take(read: ast.Attribute, method: Scope) -> bool:
    """What the syntax alone tells of whether `thing.name` may be this method."""
    above = parent(read)
    if isinstance(above, ast.Call) and above.func is read:
        # `Base.method(self, x)` spells out the first argument.
        return Call(above, method, 1).fits() or Call(above, method, 0).fits()
    return not isinstance(above, ast.Attribute | ast.Subscript | ast.BinOp | ast.Compare)


def _is_quick_to_resolve(owner: ast.expr) -> bool:
    """`self` and an imported name need no search for callers."""
    return is_self(owner) or isinstance(sole_binding(owner), ast.alias)
