"""What runs a place again and again outside any trace."""

from __future__ import annotations

import ast

from tfhoist.analysis.loops.repetition import Cause, Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import call_taking, is_within, last_name, loops_around, receiver
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.values.calls import in_source_order
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import Kind


def is_traced(program: Program, scope: Scope) -> bool:
    """Whether the code of a scope runs only while a function is being traced."""
    return any(_is_traced_itself(program, outer) for outer in scope.enclosing())


def _is_traced_itself(program: Program, function: Scope) -> bool:
    if not function.is_function:
        return False
    if program.results.tracing_decorator(function):
        return True
    cls = function.owner_class
    if cls and function.name in tensorflow2.TRACED_BY_KERAS:
        return program.classes.extends_tensorflow(cls)
    return False


def eager_cause(program: Program, node: ast.AST, *objects: ast.expr) -> Cause | None:
    """What repeats the node as Python runs. A loop that walks over the objects does not."""
    cause = program.repetition.cause(node, Subject(inputs=objects, is_eager=True))
    if cause is None:
        return None
    scopes = [scope_of(site) for site in (node, *cause.calls)]
    if any(is_traced(program, scope) for scope in scopes):
        return None
    # A loop in a helper of a traced function is unrolled into one trace.
    top = scope_of(cause.loop or node)
    callers = program.calls.callers(top) if top.is_function else frozenset()
    if callers and all(is_traced(program, scope_of(call.site)) for call in callers):
        return None
    return cause


def cause_despite_resets(program: Program, node: ast.AST, *objects: ast.expr) -> Cause | None:
    """`clear_session` frees what was traced, but a model that outlives it is as slow as before."""
    cause = eager_cause(program, node, *objects)
    if cause or not program.usage.of(scope_of(node).module, "clear_session"):
        return cause
    subject, scope = Subject(inputs=objects, is_eager=True), scope_of(node)
    callers = in_source_order(program.calls.callers(scope)) if scope.is_function else []
    for site in (node, *(call.site for call in callers)):
        for loop in loops_around(site):
            if program.repetition.repeats(site, loop, subject):
                return Cause(
                    loop, calls=(site,) if isinstance(site, ast.expr) and site is not node else ()
                )
    return Cause(None, scope) if program.entry_points.describe(scope) else None


def cause_of_remaking(program: Program, trace: TracedFunction) -> Cause | None:
    """What applies `tf.function` again and again, if anything does."""
    scope = scope_of(trace.node)
    if not trace.calls or is_traced(program, scope) or scope.name == "__init__":
        return None
    cause = program.repetition.cause(trace.node, Subject(is_eager=True))
    steps = [trace.node, *(cause.calls if cause else ())]
    if scope.owner_class and any(scope_of(step).name == "__init__" for step in steps):
        # It is made for a new object, which has other weights.
        return None
    return cause or _cause_of_mapping(program, scope)


def _cause_of_mapping(program: Program, function: Scope) -> Cause | None:
    """Each new Dataset traces the function that it maps, and whatever that one calls."""
    if not function.is_function:
        return None
    sites = [call.site for call in program.calls.callers(function)]
    for scope in (function, *program.calls.leading_to(sites)):
        references = program.calls.references(scope) if scope.is_function else frozenset()
        for call in filter(None, map(call_taking, references)):
            if is_mapping(program, call) and (cause := eager_cause(program, call)):
                return Cause(cause.loop, cause.entry, (*cause.calls, call))
    return None


def may_be_traced(origins: Origins, node: ast.AST) -> bool:
    """Whether one of the ways to the node starts in a trace."""
    program = origins.program
    for scope in program.calls.leading_to([node]):
        if not scope.is_function:
            continue
        takers = filter(None, map(call_taking, program.calls.references(scope)))
        is_mapped = any(receiver(c) and last_name(c.func) in tensorflow2.MAPPING for c in takers)
        if is_mapped or is_traced(program, scope) or origins.traces_of(scope):
            return True
    return False


def is_mapping(program: Program, call: ast.Call) -> bool:
    """Whether it is a Dataset's method that traces a function."""
    owner = receiver(call)
    if owner is None or last_name(call.func) not in tensorflow2.MAPPING:
        return False
    return Kind.DATASET in program.values.kinds(owner)


def runs_each_time(node: ast.AST, site: ast.AST, cause: Cause) -> bool:
    """Whether the node is in the code that repeats the site: the loop, or a function on the way."""
    scope = scope_of(node)
    if cause.loop is not None and scope is scope_of(cause.loop):
        return cause.loop in loops_around(node)
    if cause.loop is not None and is_within(cause.loop, scope.node):
        return False
    return any(scope is scope_of(step) for step in (site, *cause.calls))
