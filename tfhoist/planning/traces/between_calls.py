"""The code that may run between the calls of a function, and so change what it reads."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import Loop, is_within, loops_around
from tfhoist.analysis.traces.origins import Origins


def between_passes(program: Program, loop: Loop) -> list[Extent]:
    """At a `yield`, whoever drives the loop may do anything."""
    scope, extents = scope_of(loop), [program.call_graph.extent(loop)]
    if any(is_within(pause, loop) for pause in scope.body.yields):
        extents.append(program.lifetimes.of(scope))
    return extents


def between_calls(origins: Origins, sites: Sequence[ast.AST], home: Scope) -> list[Extent]:
    """All that may run from the first of these calls to the last, within one run of `home`."""
    program = origins.program
    ways: dict[Scope, list[ast.AST]] = {}
    extents: list[Extent] = []
    pending = list(sites)
    for site in pending:
        scope = scope_of(site)
        if scope not in ways and scope.is_function and scope is not home:
            if origins.has_unseen_callers(scope):
                extents.append(program.lifetimes.of(scope))
            pending += [call.site for call in origins.callers(scope)]
        if scope not in ways and scope.body.yields:
            extents.append(program.lifetimes.of(scope))
        ways.setdefault(scope, []).append(site)
    tops = [scope for scope in ways if scope is home or not scope.is_function]
    for top in tops:
        is_alone = len(tops) == 1 and not extents
        extents += _stretch(origins, ways, top, sites if is_alone else None)
    return extents or [program.lifetimes.of(scope) for scope in ways]


def _stretch(
    origins: Origins,
    ways: dict[Scope, list[ast.AST]],
    scope: Scope,
    ends: Sequence[ast.AST] | None,
) -> list[Extent]:
    """The statements of a scope that hold its ways. A single call is looked into, if `ends` are
    given, for what its function does before and after them does not count."""
    call_graph, sites = origins.program.call_graph, ways[scope]
    called = [function for function in call_graph.called(sites[0]) if function in ways]
    is_single = len(sites) == 1 and not loops_around(sites[0]) and len(called) == 1
    if (
        ends is not None
        and is_single
        and sites[0] not in ends
        and len(origins.callers(called[0])) == 1
    ):
        return _stretch(origins, ways, called[0], ends)
    if isinstance(scope.node, ast.Lambda):
        return [call_graph.extent(scope.node)]
    block = list(scope.node.body)
    while True:
        holders = [s for s in block if any(is_within(site, s) for site in sites)]
        inner = getattr(holders[0], "body", [])
        is_wrapper = len(holders) == 1 and isinstance(holders[0], ast.If | ast.With)
        if not is_wrapper or not all(any(is_within(site, s) for s in inner) for site in sites):
            break
        block = inner
    stretch = block[block.index(holders[0]) : block.index(holders[-1]) + 1]
    loops = [call_graph.extent(s) for s in stretch if isinstance(s, ast.For)]
    return [Extent(call_graph, stretch), *loops]
