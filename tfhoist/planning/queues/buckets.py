"""The stages that equal `bucket_by_sequence_length`.

tf.data has a function of that name, but its batches lose their static size. `group_by_window`
keeps it, and is there in each release. An element is `(length, example)`, as the queue's result is.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Form, Take
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.tree import statement_of
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.chain import Batching, Chain
from tfhoist.planning.queues.code import Code, OldName, builtin_call, formula
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import direct_target, is_taken_apart
from tfhoist.planning.queues.plan import Chunk, NewFunction, NewReturn, Piece, assign
from tfhoist.planning.queues.stages import GroupElements
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal


def bucket_stages(chain: Chain, take: Take, batching: Batching) -> list[Piece]:
    draft, size = chain.draft, take.args["batch_size"]
    kinds = draft.program.values.kinds(size.node) if size.node else frozenset()
    if size.form is Form.LIST or kinds & {Kind.LIST, Kind.TUPLE}:
        raise Refusal(
            "queue-option-unsupported",
            f"{located(take.node)} has a size for each bucket, which tfhoist does not convert",
        )
    length, example = draft.local("length", "input_length"), draft.local("example", "tensors")
    number = formula(
        "tf.count_nonzero(tf.greater_equal(length, boundaries))",
        length=length,
        boundaries=chain.argument(take, "bucket_boundaries"),
    )
    chooser = NewFunction(
        draft.name_for(take.node, "choose_bucket"), (length, example), (NewReturn(number),)
    )
    bucket, examples = draft.local("bucket", "bucket_id"), draft.local("examples", "same_bucket")
    batches = Chain(draft, chain.step, examples).batch(batching, padded_like=chain.variable)
    body = (*batches, NewReturn(examples))
    batcher = NewFunction(draft.name_for(take.node, "batch_bucket"), (bucket, examples), body)
    is_from_contrib = chain.conversion.release.prefers_contrib(queues.FIRST_WITH_EXPERIMENTAL)
    stage = GroupElements(chooser.name, batcher.name, batching.size, is_from_contrib)
    return [chooser, batcher, chain.link(stage)]


def with_inner_list(draft: Draft, take: Take, site: ast.AST, element: Code) -> Code:
    """The queue gives `(lengths, [tensors])`, where a dataset has a tuple for the list."""
    assert take.result
    if list(take.result.children())[1].form is not Form.LIST:
        return element
    match direct_target(site):
        case ast.Tuple(elts=[_, ast.Tuple() | ast.List()]):
            return element
        case ast.Tuple(elts=[_, ast.Name() as tensors]) as target:
            if not all(map(is_taken_apart, loads_of(tensors))):
                name, statement = OldName(tensors.id), statement_of(target)
                listing = assign(name, builtin_call("list", name))
                draft.changes.chunks.append(Chunk(statement, None, [listing], is_after=True))
            return element
    return formula("(lambda lengths, tensors: (lengths, list(tensors)))(*pair)", pair=element)
