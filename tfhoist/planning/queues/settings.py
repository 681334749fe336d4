"""Keep the flags, parameters and constants that sized a queue in use, or say that they are not.

tf.train.batch(example, size, capacity=FLAGS.room)    ->    prefetch(FLAGS.room // size + 1)
"""

from __future__ import annotations

import ast
from itertools import permutations

from tfhoist.analysis.pipelines.model import Put, Take, What
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    assigned_value,
    dotted,
    is_called,
    is_load,
    parent,
    same_code,
)
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain, is_in_graph
from tfhoist.planning.queues.code import ONE, Code, Member, UserCode, formula, fragments_in
from tfhoist.planning.queues.conversion import Conversion

_SIZES = ("capacity", "min_after_dequeue", "num_threads")


def batches_ahead(chain: Chain, take: Take) -> Code:
    """How many batches to prefetch: as many as the queue held, where a setting decides that."""
    if take.name not in queues.BATCHERS or take.name in queues.SHUFFLING:
        return ONE
    capacity, size, threads = (
        chain.draft.node_for(value, chain.step) if (value := take.args.get(name)) else None
        for name in ("capacity", "batch_size", "num_threads")
    )
    if not capacity or not size or is_in_graph(take.args["batch_size"]):
        return ONE
    repeat = take.queues[0].puts[0].repeat
    if repeat or not _settings(capacity) - _settings(size) - _settings(threads):
        return ONE
    if isinstance(capacity, ast.BinOp) and isinstance(capacity.op, ast.Mult):
        for factor, other in permutations((capacity.left, capacity.right)):
            if same_code(other, size):
                return chain.draft.code(factor)
    return formula(
        "capacity // size + 1",
        capacity=chain.argument(take, "capacity"),
        size=chain.argument(take, "batch_size"),
    )


def elements_ahead(chain: Chain, put: Put) -> Code | None:
    """The capacity of a hand-made queue, where it is a setting or a Python thread fills it.

    Such a thread is slow at times, so there even a plain number was chosen with care.
    """
    queue, *others = put.queues
    capacity = queue.args.get("capacity")
    if others or not capacity or queue.name in queues.SHUFFLING or is_in_graph(capacity):
        return None
    given = argument(queue.node, 0, "capacity") if isinstance(queue.node, ast.Call) else None
    is_unbounded = isinstance(capacity.node, ast.UnaryOp) or (
        isinstance(capacity.constant, int) and capacity.constant < 1
    )
    is_fed = any(mark.what is What.FED for mark in put.about)
    # Before a batch, a buffer of records would cost more time for each than parsing them does.
    is_last = all(take.name == "dequeue" and not take.puts for take in queue.takes)
    if is_unbounded or not (is_fed or (is_last and _settings(given))):
        return None
    return chain.draft.try_spell(capacity, chain.step)


def _settings(node: ast.expr | None) -> set[str]:
    """The parameters, attributes and named constants that an expression is computed from."""
    found: set[str] = set()
    for read in ast.walk(node) if node else ():
        name = dotted(read)
        if not name or is_called(read) or isinstance(parent(read), ast.Attribute):
            continue
        binding = sole_binding(read)
        is_local = binding and scope_of(binding) is scope_of(read) and not name.isupper()
        value = assigned_value(binding) if binding and is_local else None
        found |= _settings(value) if value else {name}
    return found


def idle_settings(conversion: Conversion) -> list[str]:
    """The flags and other attributes that only a queue read."""
    given = [event.args.get(name) for event in conversion.pipeline.events for name in _SIZES]
    nodes = [node for value in given if value and value.node for node in ast.walk(value.node)]
    reads = {node.attr: node for node in nodes if isinstance(node, ast.Attribute)}
    for changes in conversion.changes.values():
        new_code = [[chunk.pieces for chunk in changes.chunks], [*changes.substitutes.values()]]
        for fragment in fragments_in(new_code):
            if isinstance(fragment, Member):
                reads.pop(str(fragment.name), None)
            elif isinstance(fragment, UserCode | ast.stmt):
                for node in ast.walk(fragment.node if isinstance(fragment, UserCode) else fragment):
                    reads.pop(getattr(node, "attr", ""), None)
    return sorted(
        ast.unparse(node)
        for name, node in reads.items()
        if not is_called(node) and not isinstance(parent(node), ast.Attribute)
        if all(
            conversion.is_gone(read)
            for read in conversion.program.project.attributes_named(conversion.home, name)
            if is_load(read)
        )
    )
