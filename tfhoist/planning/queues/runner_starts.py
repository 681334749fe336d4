"""Which `start_queue_runners` calls can meet a pipeline, and whether a run makes at most one."""

from __future__ import annotations

import ast
from itertools import combinations

from tfhoist.analysis import limits
from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import tensorflow_calls
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import Comprehension, ancestors, loops_around


def starts_beside(program: Program, pipeline: Pipeline, home: Module) -> list[ast.Call]:
    """A script that only shares a module with the pipeline, and never builds it, is left out."""
    calls = tensorflow_calls(program, home, ["start_queue_runners"])
    frames = {frame for head in pipeline.heads_of_all_runs for frame in head.frame.lineage()}
    walked = {frame.call.site for frame in frames if frame.call}
    for function in {frame.scope for frame in frames if frame.scope.outer}:
        try:
            if not walked.issuperset(call.site for call in program.complete.callers(function)):
                return calls
        except Incomplete:
            return calls
    roots = {frame.scope.module for frame in frames if not frame.caller}
    loaded = {module for root in roots for module in program.project.companions(root)}
    return [c for c in calls if scope_of(c).module in loaded and not _is_idle(program, c, loaded)]


def _is_idle(program: Program, call: ast.Call, loaded: set[Module]) -> bool:
    """Whether it stands in a method of a class that none of these modules makes an object of."""
    method = scope_of(call)
    cls = method.owner_class
    if not cls or method.decorators or program.classes.family(cls) != {cls}:
        return False
    constructor = program.classes.method(cls, "__init__")
    try:
        makers = program.complete.callers(constructor) if constructor else None
    except Incomplete:
        return False
    return makers is not None and all(scope_of(m.site).module not in loaded for m in makers)


def start_at_most_once(program: Program, calls: list[ast.Call]) -> bool:
    """Whether no run of a script comes to these calls twice."""
    try:
        ways = [way for call in calls for way in _ways_to(program, call, limits.PIPELINE_CALLERS)]
    except Incomplete:
        return False
    return all(_exclude(program, one, other) for one, other in combinations(ways, 2))


def _ways_to(program: Program, node: ast.AST, depth: int) -> list[list[ast.AST]]:
    """Each stack of calls from a module's top level down to the node, if none can repeat."""
    scope = scope_of(node)
    is_repeated = any(isinstance(above, Comprehension) for _, above in ancestors(node))
    if is_repeated or loops_around(node) or not depth or scope.is_class:
        raise Incomplete(node, "may run several times")
    if scope.outer is None:
        return [[node]]
    callers = program.complete.callers(scope)
    if not callers or any(call.partial or not isinstance(call.site, ast.Call) for call in callers):
        raise Incomplete(node, "has no plain caller in sight")
    return [[*way, node] for call in callers for way in _ways_to(program, call.site, depth - 1)]


def _exclude(program: Program, one: list[ast.AST], other: list[ast.AST]) -> bool:
    first, second = next(
        ((a, b) for a, b in zip(one, other, strict=False) if a is not b), (None,) * 2
    )
    if first is None or second is None:
        return False
    if scope_of(first).module not in program.project.companions(scope_of(second).module):
        return one[0] is not other[0]
    return any((test, not side) in _branches(second) for test, side in _branches(first))


def _branches(node: ast.AST) -> list[tuple[ast.If, bool]]:
    return [
        (above, child in above.body)
        for child, above in ancestors(node)
        if isinstance(above, ast.If) and child is not above.test
    ]
