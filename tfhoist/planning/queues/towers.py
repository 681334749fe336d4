"""A loop that batches one stream of examples once for each tower.

                                                 iterator = dataset.make_one_shot_iterator()
    for gpu in gpus:                       ->    for gpu in gpus:
        images = tf.train.batch([image], 8)          images = iterator.get_next()

The queues shared the examples out among the towers, and so does one iterator.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Put, Take, What
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    is_load,
    is_within,
    last_name,
    literal,
    loops_around,
    parent,
)

_BATCHERS = ("batch", "shuffle_batch")


def tower_loop(put: Put) -> ast.For | None:
    """The loop around a batch call, if each pass would build the very same dataset."""
    loops, call = loops_around(put.node), put.node
    takes = {mark for mark in put.about if isinstance(mark, Take)}
    if put.name not in _BATCHERS or len(loops) != 1 or not takes or not isinstance(call, ast.Call):
        return None
    (loop,) = loops
    if not isinstance(loop, ast.For) or not isinstance(parent(call), ast.Assign):
        return None
    blocks = [above for _, above in ancestors(parent(call), loop)][:-1]
    is_plain = all(isinstance(block, ast.With) and not _names_a_job(block) for block in blocks)
    is_last = not any(take.puts for queue in put.queues for take in queue.takes)
    if not is_plain or not is_last or "dynamic_pad" in put.args or not _is_invariant(call, loop):
        return None
    steps = [step for step in put.frame.steps.values() if is_within(step.statement, loop)]
    others = [step for step in steps if not is_within(call, step.statement)]
    # The batch may be computed with, and the examples may not.
    batches = {take for queue in put.queues for take in queue.takes}
    uses_examples = any(
        takes & event.about and not batches & event.about
        for step in others
        for event in step.events
    )
    builds_input = any(e.what in (What.QUEUE, What.TAKE) for step in others for e in step.events)
    return None if uses_examples or builds_input else loop


def _names_a_job(block: ast.With) -> bool:
    """An iterator cannot be read on another machine, as a queue can."""
    texts = [literal(node) for item in block.items for node in ast.walk(item)]
    return any(isinstance(text, str) and "job:" in text for text in texts)


def _is_invariant(call: ast.Call, loop: ast.For) -> bool:
    """Whether its arguments are plain reads, of what the loop mentions only to read it too."""
    inside = [node for node in ast.walk(call) if not is_within(node, call.func)]
    if any(isinstance(node, ast.Call) and node is not call for node in inside):
        return False
    read = {last_name(node) for node in inside if isinstance(node, ast.Name | ast.Attribute)}
    for node in ast.walk(loop):
        if not isinstance(node, ast.Name | ast.Attribute) or last_name(node) not in read:
            continue
        above = parent(node)
        is_changed = isinstance(above, ast.Subscript) and not is_load(above)
        is_list = last_name(above) in ("append", "extend", "insert", "pop", "update", "reverse")
        if not is_load(node) or is_changed or is_list:
            return False
    return not read & {*scope_of(call).body.outer_names}
