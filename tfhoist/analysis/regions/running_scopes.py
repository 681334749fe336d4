"""The scopes that run a session, in the modules that were asked for.

`Running.sites` starts at every run of the project and follows its callers, which parses most of the
files. A commit hook asks about a few, and a short look at what they call often shows that they
come to no run.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis import limits
from tfhoist.analysis.components import each_reachable
from tfhoist.analysis.effects.running import RUNNING_METHODS
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope
from tfhoist.analysis.values.calls import in_source_order


def running_scopes(program: Program, modules: list[Module]) -> list[Scope]:
    is_few = 2 * len(modules) < len(program.project.modules)
    if is_few and not _may_lead_to_run(program, modules):
        return []
    asked = set(modules)
    return [scope for scope in program.running.sites if scope.module in asked]


def _may_lead_to_run(program: Program, modules: list[Module]) -> bool:
    def callees(scope: Scope) -> list[Scope]:
        found = (call for site in _sites(program, scope) for call in program.calls.callees(site))
        return [call.function for call in in_source_order(found)]

    own = [scope for module in modules for scope in module.scope.with_inner_scopes()]
    return len(own) > limits.SCOPES_AHEAD or any(
        count > limits.SCOPES_AHEAD or any(map(program.running.is_run, _sites(program, scope)))
        for count, scope in enumerate(each_reachable(own, callees), 1)
    )


def _sites(program: Program, scope: Scope) -> Iterator[ast.AST]:
    """What may run a session or enter a function. Names are asked first, since values are dear."""
    project = program.project
    for node in scope.body.operations:
        if isinstance(node, ast.Call):
            name = node.func.attr if isinstance(node.func, ast.Attribute) else None
            if name is None or name in RUNNING_METHODS or project.may_bind(name):
                yield node
    for nodes in scope.body.attributes.values():
        yield from filter(program.call_graph.may_be_property, nodes)
