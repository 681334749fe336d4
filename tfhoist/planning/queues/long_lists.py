"""Producers whose list the source shows to be very long, or whose arrays may be.

    for _ in range(200000):
        names.extend(sample())
    tf.train.string_input_producer(names)

The list becomes a constant. A one-shot iterator copies that into its function, and a GraphDef
cannot pass 2 GB. An initializable iterator makes no copy.
"""

from __future__ import annotations

import ast
import re
from math import prod

from tfhoist.analysis import limits
from tfhoist.analysis.pipelines.model import Event, Items, Val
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

_LOADERS = ("read_file", "py_func", "numpy_function")
_CONVERSIONS = ("convert_to_tensor", "constant", "cast", "array", "asarray")
_MADE_UP = re.compile(r"range|linspace|zeros|ones|eye|full|random|glob|list", re.IGNORECASE)


def producers_of_long_lists(pipeline: Pipeline) -> list[Event]:
    return [
        event
        for event in pipeline.events
        if event.name in queues.PRODUCERS
        and any(_most_additions(name) >= limits.LONG_LIST for name in names_in(event.node))
    ]


def may_hold_a_data_set(pipeline: Pipeline) -> bool:
    """Whether it slices arrays of a size that the source does not show, and loads nothing."""
    takes = {*pipeline.takes}
    walked = pipeline.walker.events
    if any(
        last_name(getattr(e.node, "func", e.node)) in _LOADERS and e.about & takes for e in walked
    ):
        return False
    sliced = [
        q.args.get("tensor_list") for q in pipeline.queues if q.name == "slice_input_producer"
    ]
    sliced += [
        put.tensors
        for put in pipeline.puts
        if (many := put.args.get("enqueue_many")) and many.constant is True
        if takes.isdisjoint(put.about)
    ]
    columns = [column for given in sliced if given for column in [*given.children()] or [given]]
    return any(map(_may_be_large, columns))


def _may_be_large(column: Val | None) -> bool:
    """A list, or an array that the program makes up, is taken to be small."""
    if column is None or isinstance(column, Items) or column.constant is not ...:
        return False
    values = column.frame.values if column.frame else {}
    match column.node:
        case ast.Call(function, [given, *_]) if last_name(function) in _CONVERSIONS:
            return _may_be_large(values.get(given))
        case ast.Call(function):
            return not _MADE_UP.search(ast.unparse(function))
        case ast.BinOp(left, _, right):
            return _may_be_large(values.get(left)) or _may_be_large(values.get(right))
    return True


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
