"""A feeder that keeps its placeholders in one list, and zips that with each row.

self._placeholders = [tf.placeholder(tf.int32, [None]), tf.placeholder(tf.float32, [])]
self._enqueue_op = queue.enqueue(self._placeholders)
...
feed_dict = dict(zip(self._placeholders, row))
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.pipelines.model import Put
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import source_order
from tfhoist.analysis.syntax.tree import (
    argument,
    assigned_value,
    block_of,
    dotted,
    is_load,
    last_name,
    parent,
    statement_of,
)

_CHANGES_A_LIST = ("append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear")


def placeholder_list(program: Program, put: Put) -> ast.expr | None:
    """The variable or attribute that is enqueued, if it holds a list of new dense placeholders."""
    given = argument(put.node, 0, "vals") if isinstance(put.node, ast.Call) else None
    made = put.tensors.node if put.tensors else None
    if put.name != "enqueue" or not given or not dotted(given) or not isinstance(made, ast.List):
        return None
    are_new = all(
        isinstance(item, ast.Call) and tensorflow_name(program, item) == "placeholder"
        for item in made.elts
    )
    return given if are_new and made.elts[1:] else None


def zipped_row(
    program: Program, put: Put, listed: ast.expr, feed: ast.expr
) -> tuple[ast.expr, list[ast.stmt]]:
    """What the list is zipped with, and the statement that only makes the feed, if there is one."""
    assert put.tensors and put.tensors.node
    carriers = program.complete.carriers([put.tensors.node])
    zipping, making = _made_just_before(feed)
    match zipping:
        case ast.Call(ast.Name("dict"), [ast.Call(ast.Name("zip"), [keys, row], [])], []):
            if keys in carriers and ast.dump(keys) == ast.dump(listed):
                _check_unchanged(carriers)
                return row, making
    raise Incomplete(feed, "does not zip the queue's list of placeholders with one value")


def _made_just_before(feed: ast.expr) -> tuple[ast.expr | None, list[ast.stmt]]:
    binding = sole_binding(feed) if isinstance(feed, ast.Name) else None
    if binding is None or isinstance(binding, ast.arg):
        return feed, []
    making, run = statement_of(binding), statement_of(feed)
    block = block_of(run)
    is_next = block[: block.index(run)][-1:] == [making]
    is_lone = isinstance(making, ast.Assign) and making.targets == [binding]
    if is_next and is_lone and [*loads_of(binding)] == [feed]:
        return assigned_value(binding), [making]
    return feed, []


def _check_unchanged(carriers: set[ast.AST]) -> None:
    for use in sorted(carriers, key=source_order):
        above = parent(use)
        is_stored_in = isinstance(above, ast.Subscript) and not is_load(above)
        is_method = isinstance(above, ast.Attribute) and isinstance(parent(above), ast.Call)
        if is_stored_in or (is_method and last_name(above) in _CHANGES_A_LIST):
            raise Incomplete(above, "changes the list of placeholders")
