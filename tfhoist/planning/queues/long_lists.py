"""Producers whose list the source shows to be very long.

    for _ in range(200000):
        names.extend(sample())
    tf.train.string_input_producer(names)

The list becomes a constant. A one-shot iterator copies that into its function, and a GraphDef
cannot pass 2 GB. An initializable iterator makes no copy.
"""

from __future__ import annotations

import ast
from math import prod

from tfhoist.analysis import limits
from tfhoist.analysis.pipelines.model import Event
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    assigned_value,
    last_name,
    literal,
    loops_around,
    method_called_on,
    names_in,
)
from tfhoist.catalog import queues


def producers_of_long_lists(pipeline: Pipeline) -> list[Event]:
    return [
        event
        for event in pipeline.events
        if event.name in queues.PRODUCERS
        and any(_most_additions(name) >= limits.LONG_LIST for name in names_in(event.node))
    ]


def _most_additions(name: ast.Name) -> int:
    """How often the loops of its function may add to a list, as far as their counts show."""
    calls = map(method_called_on, scope_of(name).body.loads.get(name.id, ()))
    additions = [call for call in calls if call and last_name(call.func) in ("append", "extend")]
    return sum(prod(map(_most_passes, loops_around(call))) for call in additions)


def _most_passes(loop: ast.AST) -> int:
    items = loop.iter if isinstance(loop, ast.For) else None
    if not isinstance(items, ast.Call) or last_name(items.func) not in ("range", "xrange"):
        return 1
    bounds: list[ast.expr | None] = []
    for bound in items.args:
        if isinstance(bound, ast.Name):
            bounds += map(assigned_value, reaching(bound).bindings)
        else:
            bounds.append(bound)
    return max([1, *(count for count in map(literal, bounds) if isinstance(count, int))])
