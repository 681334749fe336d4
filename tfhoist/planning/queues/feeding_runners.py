"""A queue that a `FeedingQueueRunner` fills, from a function that makes each `feed_dict`.

feed = lambda: dict(zip(placeholders, next(rows)))       ->    def generate_examples():
runner = FeedingQueueRunner(queue, [put], feed_fns=[feed])         for row in rows:
tf.train.add_queue_runner(runner)                                      yield tuple(row)
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import calls_in, tensorflow_name
from tfhoist.analysis.pipelines.model import Put
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.tree import (
    argument,
    assigned_value,
    block_of,
    call_taking,
    is_within,
    parent,
    statement_of,
)
from tfhoist.planning.queues.feeds import fed_from_python, final_uses
from tfhoist.planning.queues.placeholder_lists import placeholder_list, zipped_row


class FeedingRunner(NamedTuple):
    listed: ast.expr
    rows: ast.expr
    """The iterator that gives the values of each feed."""
    needless: list[ast.stmt]

    def accounts_for(self, node: ast.AST) -> bool:
        return any(is_within(node, statement) for statement in self.needless)


def feeding_runner(program: Program, put: Put) -> FeedingRunner | None:
    """None if the function that makes the enqueue op makes no such runner."""
    calls = calls_in(put.frame.scope)
    runners = [call for call in calls if tensorflow_name(program, call) == "FeedingQueueRunner"]
    if not runners:
        return None
    try:
        return _only_feeding(program, put, runners[0])
    except Incomplete as gap:
        raise fed_from_python(put, gap) from None


def _only_feeding(program: Program, put: Put, runner: ast.Call) -> FeedingRunner:
    ops, listed = argument(runner, 1, "enqueue_ops"), placeholder_list(program, put)
    is_alone = all(is_within(use, runner) for use in final_uses(program, put.node))
    match ops, argument(runner, 4, "feed_fns"):
        case ast.List([_]), ast.List([given]) if listed and is_alone and len(put.queues) == 1:
            function, making = _written_once(given)
        case _:
            raise Incomplete(runner, "is not all that runs one op on a list of placeholders")
    if not isinstance(function, ast.Lambda):
        raise Incomplete(given, "is not a lambda that only this runner calls")
    needless = [*making, *_registration(program, runner)]
    if any(block_of(statement) is not block_of(put.step.statement) for statement in needless):
        raise Incomplete(runner, "does not stand beside the enqueue op")
    match row := zipped_row(program, put, listed, function.body):
        case ast.Call(ast.Name("next"), [ast.Name() as rows], []):
            return FeedingRunner(listed, rows, needless)
    raise Incomplete(row, "is not the next row of an iterator")


def _written_once(node: ast.expr) -> tuple[ast.expr | None, list[ast.stmt]]:
    """An expression, or what a variable that is only read here was assigned."""
    binding = sole_binding(node)
    if binding and loads_of(binding) == [node]:
        return assigned_value(binding), [statement_of(binding)]
    return node, []


def _registration(program: Program, runner: ast.Call) -> list[ast.stmt]:
    uses = final_uses(program, runner)
    adding = call_taking(uses[0]) if len(uses) == 1 else None
    if not adding or tensorflow_name(program, adding) != "add_queue_runner":
        raise Incomplete(runner, "goes elsewhere than to `add_queue_runner`")
    if not isinstance(parent(adding), ast.Expr):
        raise Incomplete(adding, "is not a statement of its own")
    return [statement_of(runner), statement_of(adding)]
