"""Padded batches of a stream that never ends are all full, so no short one has to be dropped.

Before 1.10 `padded_batch` has no `drop_remainder`, and leaves the batch size unknown. The queue's
was static, and the model may need that, so the tensors are told their size.
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import Queue, Take, Val, What, marks_of
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.chain import Batching, Chain, branched, is_in_graph
from tfhoist.planning.queues.code import (
    Code,
    formula,
    is_false,
    method_call,
    negated,
    tf_call,
)
from tfhoist.planning.queues.plan import NewComment, NewFor, Piece, assign


class FullBatches(NamedTuple):
    size: Code
    test: Code
    """Where it holds, the queue's batch size was static."""

    def sized(self, chain: Chain, element: Code) -> tuple[list[Piece], Code]:
        """The lines that take a batch and set its size, and the variable that holds it."""
        batch = chain.draft.name_for(chain.step.statement, "batch", "padded_batch")
        tensor = chain.draft.local("tensor", "component")
        shape = formula("[size] + tensor.shape.as_list()[1:]", size=self.size, tensor=tensor)
        tensors = tf_call("contrib.framework.nest.flatten", batch)
        sizing: list[Piece] = [
            NewComment("The input never ends, so every batch is full."),
            NewFor(tensor, tensors, (method_call(tensor, "set_shape", shape),)),
        ]
        return [assign(batch, element), *branched(self.test, sizing, [])], batch


def full_batches(chain: Chain, take: Take, batching: Batching) -> FullBatches | None:
    """None unless the stream is endless in each run that would drop a short batch."""
    conversion, drops_rest = chain.conversion, negated(batching.keeps_rest)
    is_old = conversion.release.range.target < queues.FIRST_WITH_DROP_REMAINDER
    if not is_old or not batching.is_padded or is_false(drops_rest):
        return None
    for run in (other for other in conversion.pipeline.takes if other.node is take.node):
        size, keeps_rest = run.args.get("batch_size"), run.args.get("allow_smaller_final_batch")
        unseen = [mark for mark in marks_of(size) if mark.what is What.OUTSIDE]
        may_be_tensor = any(
            isinstance(mark.node, ast.arg) or Kind.TENSOR in conversion.outside_kinds(mark)
            for mark in unseen
        )
        if not size or is_in_graph(size) or may_be_tensor:
            return None
        if not all(_is_endless(queue, keeps_rest) for queue in run.queues):
            return None
    return FullBatches(batching.size, drops_rest)


def _is_endless(queue: Queue, keeps_rest: Val | None) -> bool:
    if queue.name in queues.PRODUCERS:
        epochs = queue.args.get("num_epochs")
        return epochs is None or epochs.constant is None or _says_it_is_given(keeps_rest, epochs)
    takes = [mark for put in queue.puts for mark in put.about if isinstance(mark, Take)]
    sources = [source for take in takes for source in take.queues if source is not queue]
    return bool(sources) and all(_is_endless(source, keeps_rest) for source in sources)


def _says_it_is_given(test: Val | None, epochs: Val) -> bool:
    """Whether the test is `epochs is not None`."""
    match test and test.node:
        case ast.Compare(left, [ast.IsNot() | ast.NotEq()], [ast.Constant(None)]):
            return bool(test and test.frame and test.frame.values.get(left) is epochs)
    return False
