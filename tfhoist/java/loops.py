"""Ops that are added to a lasting graph in a loop that runs a session."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.java.names import JavaNames, parameters_of
from tfhoist.java.syntax import FUNCTIONS, LOOPS, JavaNode, bare

# Conditions under which something is built once: `op == null`, `i == 0`, `!built`.
_ONCE = re.compile(
    r"[=!]=\s*null|null\s*[=!]=|\(\s*[\w.]+\s*==\s*[01]\s*\)|!\s*\w|containsKey|\(\s*\w+\s*\)$"
)

Chain = tuple[JavaNode, ...]
"""The calls that lead from a loop to a method of the same file, outermost first."""


@dataclass(frozen=True)
class RepeatedOp:
    call: JavaNode
    loop: JavaNode
    chain: Chain


def repeated_ops(names: JavaNames) -> list[RepeatedOp]:
    """The first such call of each statement, with the innermost loop that repeats it."""
    found: dict[JavaNode, RepeatedOp] = {}
    for loop in reversed([node for node in names.tree.nodes if node.kind in LOOPS]):
        reached = list(_reached(names, loop))
        if not any(_runs_session(names, node) for node, _ in reached):
            continue
        repeated = {node for node, _ in reached}
        for node, chain in reached:
            graph = _built_on(names, node)
            if (
                graph
                and _lasts(names, graph, chain, repeated)
                and not _is_guarded(node, chain, loop)
            ):
                found.setdefault(node.statement, RepeatedOp(node, loop, chain))
    return sorted(found.values(), key=lambda op: op.call.start)


def _reached(names: JavaNames, loop: JavaNode) -> Iterator[tuple[JavaNode, Chain]]:
    # A `for` evaluates its start, or what it iterates over, only once.
    parts = [part for part in loop.children if part.role not in ("init", "value")]
    pending: list[tuple[JavaNode, Chain]] = [(part, ()) for part in parts]
    seen = set()
    for part, chain in pending:
        for node in part.walk(FUNCTIONS):
            yield node, chain
            if node.method and (method := names.callee(node)) and method not in seen:
                seen.add(method)
                pending.append((method, (*chain, node)))


def _runs_session(names: JavaNames, node: JavaNode) -> bool:
    is_run = node.method in ("run", "runAndFetchMetadata")
    return is_run and names.class_of(node.receiver) in ("Runner", "Session")


def _built_on(names: JavaNames, call: JavaNode) -> JavaNode | None:
    """The graph, or the `Ops`, to which this call adds an op."""
    receiver = call.receiver
    if receiver is None or not call.method:
        return None
    if call.method == "opBuilder":
        return receiver
    if call.method.startswith("with") or call.method in ("scope", "ops"):
        return None
    # `tf.math.add(...)`, and `tf.math().add(...)` in the legacy API.
    if names.class_of(receiver) == "Ops":
        return receiver
    is_group = receiver.kind == "field_access" and names.class_of(receiver.receiver) == "Ops"
    return receiver.receiver if is_group else None


def _lasts(names: JavaNames, graph: JavaNode, chain: Chain, repeated: set[JavaNode]) -> bool:
    """Whether this is the same graph on every pass. An eager session is no graph."""
    graph = bare(graph)
    if names.class_of(graph) == "EagerSession":
        return False
    if graph.method == "create" and names.library_class(graph.receiver) == "Ops":
        return bool(graph.arguments) and _lasts(names, graph.arguments[0], chain, repeated)
    if graph.method.startswith("with") or graph.method in ("graph", "scope", "env"):
        return graph.receiver is not None and _lasts(names, graph.receiver, chain, repeated)
    variable = names.variable(graph)
    if variable is None or not repeated.isdisjoint(variable.assignments):
        return False
    values = [value for value in variable.values if not value.holds(graph)]
    if variable.name not in repeated:
        owner = chain[-1].receiver if chain and variable.is_field else None
        if owner and names.variable(owner) and not _lasts(names, owner, chain[:-1], repeated):
            return False
        return not any(_is_eager(names, value) for value in values)
    if chain and variable.name.parent in (parameters := parameters_of(variable.scope)):
        argument = chain[-1].arguments[parameters.index(variable.name.parent)]
        return _lasts(names, argument, chain[:-1], repeated)
    return len(values) == 1 and _lasts(names, values[0], chain, repeated)


def _is_eager(names: JavaNames, value: JavaNode) -> bool:
    if value.method.startswith("with") and value.receiver:
        variable = names.variable(value.receiver)
        earlier = variable.initial if variable else value.receiver
        return earlier is not None and earlier.end < value.end and _is_eager(names, earlier)
    if value.method == "create" and names.library_class(value.receiver) == "Ops":
        return not value.arguments or names.class_of(value.arguments[0]) == "EagerSession"
    return names.class_of(value) == "EagerSession"


def _is_guarded(call: JavaNode, chain: Chain, loop: JavaNode) -> bool:
    return any(
        node.kind in ("if_statement", "ternary_expression")
        and _ONCE.search(node.spelled("condition"))
        for step in (*chain, call)
        for node in step.ancestors(below=loop)
    )
