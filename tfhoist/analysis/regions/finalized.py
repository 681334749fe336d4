"""Ops that are built after their graph has been finalized, which raises.

    with tf.train.MonitoredSession() as sess:    # finalizes the graph
        sess.run(tf.reduce_sum(values))          # RuntimeError

A program that works has none, so only the finalizer's own block is looked at, and no guess counts.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from tfhoist.analysis.effects.actions import UNSEEN_BUILDER
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.regions.search import groups_among
from tfhoist.analysis.syntax.scopes import Module, Scope, operations_in, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    block_of,
    is_within,
    last_name,
    parent,
    receiver,
    statement_of,
)
from tfhoist.analysis.values.unit_tests import is_test
from tfhoist.catalog.model import Effect, Kind

_FINALIZING = (
    *("MonitoredSession", "MonitoredTrainingSession", "SingularMonitoredSession"),
    *("Supervisor", "finalize"),
)
_MANAGED = ("managed_session", "prepare_or_wait_for_session")
_SPELLED = re.compile(rf"\.(?:{'|'.join(_FINALIZING)})\(")


class LateBuild(NamedTuple):
    region: Region
    finalizer: ast.Call


def scopes_that_may_finalize(module: Module) -> list[Scope]:
    return [] if module.words.isdisjoint(_FINALIZING) else module.scopes_matching(_SPELLED)


def late_builds(program: Program, scope: Scope) -> Iterator[LateBuild]:
    calls = [parent(read) for name in _FINALIZING for read in scope.body.attributes.get(name, ())]
    finalizers = [c for c in calls if isinstance(c, ast.Call) and _finalizes(program, c)]
    if not finalizers or is_test(program.classes, scope):
        return
    if any(
        program.project.companions(scope.module, w) for w in ("_unsafe_unfinalize", "_finalized")
    ):
        return
    seen: set[ast.AST] = set()
    for finalizer in sorted(finalizers, key=lambda call: call.lineno):
        later = [node for node in _builds_after(program, finalizer) if node not in seen]
        seen.update(later)
        for units in groups_among(program, scope, later):
            region = Region(program, units)
            if any(is_within(finalizer, unit) for unit in units):
                continue
            if _surely_builds(region) and not _may_be_elsewhere(region, finalizer):
                yield LateBuild(region, finalizer)


def _finalizes(program: Program, call: ast.Call) -> bool:
    """Whether it finalizes the graph on which the code after it builds."""
    symbol = program.symbols.of(call)
    if symbol is None:
        return False
    graph = receiver(call) if symbol.name == "GRAPH.finalize" else argument(call, None, "graph")
    is_default = graph is None or all(
        value.kind is Kind.GRAPH and value.origin is None for value in program.values.of(graph)
    )
    if is_default or graph is None:
        return True
    entered = [program.values.of(manager) for manager in contexts(program, call, None)]
    return program.values.of(graph) in entered


def _builds_after(program: Program, finalizer: ast.Call) -> list[ast.AST]:
    statement = statement_of(finalizer)
    block = block_of(statement)
    later = block[block.index(statement) + 1 :]
    statements = statement.body if isinstance(statement, ast.With) else later
    operations = (node for each in statements for node in operations_in(each))
    found: list[ast.AST] = []
    unchecked: list[ast.AST] = []
    for node in takewhile(lambda node: not _changes_graph(program, node), operations):
        unchecked.append(node)
        if scope_of(node) is scope_of(finalizer) and program.summaries.builds_any(node):
            # This takes a search of the whole project, so it waits until there is a build.
            called = (f for each in unchecked for f in program.call_graph.called(each))
            if any(map(program.graphs.makes_graph, called)):
                break
            unchecked.clear()
            found.append(node)
    return found


def _changes_graph(program: Program, node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    symbol = program.symbols.of(node)
    if symbol and (symbol.effect is Effect.RESET or symbol.name == "Graph"):
        return True
    is_entered = isinstance(node.func, ast.Attribute) and node.func.attr == "as_default"
    return is_entered and not program.values.is_only(node, {Kind.SESSION})


def _surely_builds(region: Region) -> bool:
    """A Variable that is looked up for reuse adds nothing, and an operator may be on arrays."""
    return any(
        action != UNSEEN_BUILDER
        and action.effect is not Effect.SHARED
        and (action.symbol or (node in region.sites and region.uses.runs))
        for node, action in region.builds
    )


def _may_be_elsewhere(region: Region, finalizer: ast.Call) -> bool:
    """An op goes to the graph of its inputs, which may be another one."""
    program = region.program
    graphs = program.usage.calls_of(region.scope.module, "Graph")
    if all(is_within(finalizer, statement_of(graph)) for graph in graphs):
        return False
    if not any(map(program.values.holds_graph_objects, region.operands)):
        return False
    sessions = [run.session for run in region.uses.runs if run.session]
    origins = {value.origin for session in sessions for value in program.values.of(session)}
    return not origins or not all(
        origin and (origin is finalizer or last_name(getattr(origin, "func", origin)) in _MANAGED)
        for origin in origins
    )
