"""Two batch calls on the same examples, between which a test chooses, become one chain."""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import (
    Event,
    Put,
    Step,
)
from tfhoist.analysis.syntax.scopes import is_elif
from tfhoist.analysis.syntax.tree import parent
from tfhoist.catalog import queues
from tfhoist.planning.queues.code import FALSE, NONE
from tfhoist.planning.queues.draft import Draft, inner_statements
from tfhoist.planning.queues.open_datasets import OpenDatasets
from tfhoist.planning.queues.queue_calls import QueueCalls

_SAME_IN_A_CHOICE = (
    "tensors",
    "tensors_list",
    "enqueue_many",
    "dynamic_pad",
    "shapes",
    "keep_input",
)


def chosen_by_expression(draft: Draft, parts: list[Event]) -> ast.IfExp | None:
    puts = [event for event in parts if isinstance(event, Put) and event.frame is draft.frame]
    above = parent(puts[0].node) if len(puts) == 2 else None
    if not isinstance(above, ast.IfExp) or parent(puts[1].node) is not above:
        return None
    return above if _are_alike(draft, puts) else None


def _are_alike(draft: Draft, puts: list[Put]) -> bool:
    def described(put: Put) -> list[object]:
        given = [put.args.get(name) for name in _SAME_IN_A_CHOICE]
        nodes = [draft.node_for(v, put.step) if v else None for v in given]
        codes = [draft.code(n) if n else v for n, v in zip(nodes, given, strict=True)]
        return [None if code in (FALSE, NONE) else code for code in codes]

    is_batch = all(put.name in queues.BATCHERS for put in puts)
    return is_batch and described(puts[0]) == described(puts[1])


def port_choice(datasets: OpenDatasets, calls: QueueCalls, step: Step, parts: list[Event]) -> bool:
    """Convert an `if` that only chooses between two batch calls, if this is one."""
    statement, draft = step.statement, datasets.draft
    assert isinstance(statement, ast.If)
    sides = inner_statements(statement)
    puts = [event for event in parts if isinstance(event, Put) and event.frame is draft.frame]
    if len(sides) != 2 or len(statement.body) != 1 or len(puts) != 2 or len(parts) != 6:
        return False
    targets = [[ast.dump(t) for t in getattr(side, "targets", ())] for side in sides]
    is_alike = type(sides[0]) is type(sides[1]) and targets[0] == targets[1]
    is_plain = isinstance(sides[0], ast.Assign | ast.Return)
    is_direct = [parent(put.node) for put in puts] == sides and is_alike and is_plain
    takes = [put.queues[0].takes[0] for put in puts]
    if not is_direct or is_elif(statement):
        return False
    if not _are_alike(draft, puts) or datasets.is_open(takes):
        return False
    calls.batch(puts, puts[0].node, step, draft.code(statement.test))
    draft.changes.chunks[-1].pieces.append(sides[0])
    draft.drop(statement)
    if isinstance(sides[0], ast.Return):
        datasets.flows = []
    return True
