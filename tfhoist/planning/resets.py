"""An object forgets its ops wherever a method replaces the tensors that they are built from.

    def build(self):                      def act(self):
        self.q = network(self.x)              if self._best is None:
        self._best = None                         self._best = tf.argmax(self.q, 1)

So it does not matter when, or by whom, such a method is called.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.lifetimes import Lifetime
from tfhoist.analysis.loops.spans import stretch
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.passes import names_behind
from tfhoist.analysis.syntax.scopes import Scope, scope_of, source_order
from tfhoist.analysis.syntax.tree import Jump, parent
from tfhoist.analysis.values.classes import is_self
from tfhoist.planning.new_attributes import misses_class

_LEAVING = Jump | ast.Yield | ast.YieldFrom | ast.Await


class UntilReset(NamedTuple):
    extent: Lifetime
    """All that may run between two calls, but for the stores that a reset follows."""
    resets: list[ast.stmt]
    """The statements after which the ops are forgotten."""


def until_reset(region: Region) -> UntilReset | None:
    program, lifetime = region.program, region.program.lifetimes.of(region.scope)
    reads = [read for operand in region.operands for read in _own_attributes(operand)]
    stores = {s for read in reads for s in program.stores.of_attribute(read.value, read.attr)}
    stores = set(filter(lifetime.holds, stores))
    by_method: dict[Scope, list[ast.AST]] = defaultdict(list)
    for store in sorted(stores, key=source_order):
        if misses_class(program, store, region.scope.owner_class):
            continue
        if not _is_set_by_other_method(region, store) or _is_as_frequent(region, store):
            return None
        by_method[scope_of(store)].append(store)
    stretches = [stretch(own) for own in by_method.values()]
    if not stores or not all(_runs_through(region, each) for each in stretches):
        return None
    return UntilReset(lifetime.without(stores), [each[-1] for each in stretches])


def _own_attributes(node: ast.expr) -> Iterator[ast.Attribute]:
    """Each `self.name` that it reads, directly or through a variable."""
    for name in filter(is_self, names_behind(node)):
        if isinstance(read := parent(name), ast.Attribute):
            yield read


def _is_set_by_other_method(region: Region, store: ast.AST) -> bool:
    method = scope_of(store)
    is_own = isinstance(store, ast.Attribute) and is_self(store.value) and method.self_name
    return bool(is_own) and method is not region.scope and method.module is region.scope.module


def _is_as_frequent(region: Region, store: ast.AST) -> bool:
    """Whether the store is repeated along with the ops, which would then be built just as often."""
    cause = region.cause
    repeated = cause and (cause.loop or (cause.entry and cause.entry.node))
    return bool(repeated and region.program.call_graph.extent(repeated).holds(store))


def _runs_through(region: Region, statements: list[ast.stmt]) -> bool:
    """Whether nothing leaves these statements, or asks for the ops, before the reset."""
    if any(isinstance(node, _LEAVING) for each in statements for node in ast.walk(each)):
        return False
    call_graph, module = region.program.call_graph, region.scope.module
    others = [f for f in call_graph.background(module) if not _leads_to(region, f, statements[0])]
    return region.scope not in Extent(call_graph, statements, others).functions


def _leads_to(region: Region, thread: Scope, node: ast.AST) -> bool:
    """A thread does not run beside itself."""
    return region.program.call_graph.extent(thread.node).holds(node)
