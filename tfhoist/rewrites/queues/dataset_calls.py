"""The call of tf.data for each kind of stage."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from tfhoist.planning.queues import stages
from tfhoist.planning.queues.code import (
    NONE,
    ONE,
    TRUE,
    Code,
    Member,
    NewCall,
    TensorFlowName,
    TupleOf,
    identifiers_in,
    is_false,
    method_call,
    tf_call,
)
from tfhoist.planning.queues.plan import ChainLink, NewAssignment, NewReturn, Piece, assign

_BATCHES = stages.BatchElements | stages.ContribFullBatches


def _extras(is_from_contrib: bool) -> str:
    return "contrib.data" if is_from_contrib else "data.experimental"


def dataset_call(link: ChainLink) -> Code:
    source = link.source or TensorFlowName("data.Dataset")
    match link.stage:
        case stages.SliceRows(data):
            return method_call(source, "from_tensor_slices", data)
        case stages.ListFiles(pattern, is_shuffled):
            shuffle = None if is_shuffled == TRUE else is_shuffled
            return method_call(source, "list_files", pattern, shuffle=shuffle)
        case stages.OneElement(data):
            return method_call(source, "from_tensors", data)
        case stages.ZipDatasets(datasets):
            return method_call(source, "zip", TupleOf(datasets))
        case stages.GeneratedElements(generator, dtypes, shapes):
            return method_call(source, "from_generator", generator, dtypes, output_shapes=shapes)
        case stages.GroupElements(key, batches, size, is_from_contrib):
            grouping = tf_call(f"{_extras(is_from_contrib)}.group_by_window", key, batches, size)
            return method_call(source, "apply", grouping)
        case stages.RepeatEpochs(count):
            return method_call(source, "repeat", *([] if count == NONE else [count]))
        case stages.ShuffleBuffer(size, seed):
            return method_call(source, "shuffle", size, seed=seed)
        case stages.MapElements(function, threads):
            calls = None if threads == ONE else threads
            return method_call(source, "map", function, num_parallel_calls=calls)
        case stages.ExpandElements(function, None):
            return method_call(source, "flat_map", function)
        case stages.ExpandElements(function, side_by_side):
            return method_call(source, "interleave", function, cycle_length=side_by_side)
        case stages.FilterElements(test):
            return method_call(source, "filter", test)
        case stages.BatchElements(size, drops_rest, padded_like):
            drops = None if is_false(drops_rest) else drops_rest
            if padded_like:
                shapes = Member(padded_like, "output_shapes")
                return method_call(source, "padded_batch", size, shapes, drop_remainder=drops)
            return method_call(source, "batch", size, drop_remainder=drops)
        case stages.ContribFullBatches(size):
            return method_call(
                source, "apply", tf_call("contrib.data.batch_and_drop_remainder", size)
            )
        case stages.UnbatchElements(is_from_contrib):
            # The method of that name gives, on 1.15, a dataset that cannot make an iterator.
            return method_call(source, "apply", tf_call(f"{_extras(is_from_contrib)}.unbatch"))
        case stages.PrefetchElements(count):
            return method_call(source, "prefetch", count)
    raise AssertionError(link.stage)


def joined_links(pieces: Sequence[Piece], fits: Callable[[NewAssignment], bool]) -> list[Piece]:
    """Links that are one step share a line, if it is short: `batch(size).prefetch(1)`."""
    lines: list[Piece] = []
    for earlier, piece in zip([None, *pieces], pieces, strict=False):
        if isinstance(piece, ChainLink) and earlier and _goes_with(earlier, piece):
            line = lines[-1]
            assert isinstance(line, ChainLink | NewAssignment)
            source = dataset_call(line) if isinstance(line, ChainLink) else line.value
            joined = assign(piece.variable, dataset_call(replace(piece, source=source)))
            if fits(joined):
                lines[-1] = joined
                continue
        lines.append(piece)
    return lines


def returned_directly(body: Sequence[Piece]) -> Sequence[Piece]:
    """A function whose one link is its result needs no variable for it."""
    match body:
        case [ChainLink(variable) as only, NewReturn(result)] if result == variable:
            return [NewReturn(dataset_call(only))]
    return body


def _goes_with(earlier: Piece, link: ChainLink) -> bool:
    if link.source != link.variable or link.variable in identifiers_in(link.stage):
        return False
    match earlier, link.stage:
        case NewAssignment((target,), NewCall()), stages.RepeatEpochs():
            return target == link.variable
        case ChainLink(variable), stages.RepeatEpochs():
            return variable == link.variable
        case ChainLink(variable, _, stage), stages.PrefetchElements():
            return variable == link.variable and isinstance(stage, _BATCHES)
    return False
