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
from tfhoist.planning.queues.plan import ChainLink, NewAssignment, Piece, assign

_SHORT = stages.RepeatEpochs | stages.ShuffleBuffer | stages.PrefetchElements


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
    """Links that are thought of as one step share a line: `dataset.batch(size).prefetch(1)`."""
    runs: list[list[Piece]] = []
    for piece in pieces:
        if runs and _goes_with(runs[-1][-1], piece):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    lines: list[Piece] = []
    for run in runs:
        first = next((i for i in range(len(run) - 1) if fits(_in_one(run[i:]))), None)
        if first is None:
            lines += [*joined_links(run[:-1], fits), run[-1]]
        else:
            lines += [*joined_links(run[:first], fits), _in_one(run[first:])]
    return lines


def _goes_with(earlier: Piece, link: Piece) -> bool:
    if not isinstance(link, ChainLink) or link.source != link.variable:
        return False
    match earlier:
        case ChainLink(_, _, stage):
            target: Code = earlier.variable
            is_filtered = isinstance(stage, stages.FilterElements)
        case NewAssignment((target,), NewCall()):
            is_filtered = False
        case _:
            return False
    is_short = isinstance(link.stage, _SHORT) or is_filtered
    return is_short and target == link.variable and target not in identifiers_in(link.stage)


def _in_one(run: list[Piece]) -> NewAssignment:
    first, *links = run
    line = assign(first.variable, dataset_call(first)) if isinstance(first, ChainLink) else first
    assert isinstance(line, NewAssignment)
    for link in links:
        assert isinstance(link, ChainLink)
        line = replace(line, value=dataset_call(replace(link, source=line.value)))
    return line
