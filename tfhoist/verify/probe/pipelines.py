"""Turn the shuffling and the threads of input pipelines off, and list each shuffle.

Queues are always calmed, since their order depends on timing. `Dataset.shuffle` repeats under
pinned seeds, so it is turned off only when the plan says so.
"""

import itertools

from . import consumers, frames, functions, hooks, journal, steps
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_READING_DATASETS = ("FlatMap", "Interleave", "TFRecord", "TextLine", "FixedLength", "Csv")
_ROW_FOR_ROW = ("DatasetV1Adapter", "MapDataset", "TensorSliceDataset")


class _Ledger(object):
    shuffles = []  # type: list[dict[str, Any]]
    entries = {}  # type: dict[Any, tuple[dict[str, Any], set[Any]]]


def install():
    # type: () -> None
    hooks.after_import("~ops.gen_data_flow_ops", _patch_queue_ops)
    hooks.after_import("~training.input", _patch_producers)
    hooks.after_import("~training.queue_runner_impl", _patch_runner)
    hooks.after_import("~data.ops.dataset_ops", _patch_datasets)
    hooks.after_import("~data.experimental.ops.batching", _patch_fused_map)
    steps.finishers.append(lambda: journal.write("shuffles", shuffles=_Ledger.shuffles))


def _note(kind, stage, size, seed, **more):
    # type: (str, str, Any, Any, **Any) -> consumers.Shuffle
    stack = frames.user_stack(frames.outwards())
    entry = dict(more, by=kind, stage=stage, size=_constant(size), seed=_constant(seed))
    # A pipeline that a loop builds again and again is one pipeline.
    key = stack, tuple(sorted(entry.items()))
    graph = hooks.loaded("~framework.ops").get_default_graph()
    if steps.progress.began is None or key not in _Ledger.entries:
        # Which pipeline runs a mapped function is not followed.
        is_in_function = graph.building_function and not functions.is_eager()
        entry.update(at=stack[:1], feeds=None if is_in_function else [], replays=False)
        _Ledger.entries[key] = entry, set()
        if entry["size"] != 1:
            _Ledger.shuffles.append(entry)
    consumers.saw_shuffle()
    order = None  # type: Any
    if not functions.is_eager() and (graph.seed is not None or entry["seed"] is not None):
        order = graph.seed, graph.version if entry["seed"] is None else entry["seed"]
    entry, orders = _Ledger.entries[key]
    return consumers.Shuffle(entry, orders, order)


def _constant(number):
    # type: (Any) -> int | None
    if hasattr(number, "get_shape"):
        number = hooks.loaded("~framework.tensor_util").constant_value(number)
    try:
        return int(number)
    except (TypeError, ValueError):
        return None


def _patch_queue_ops(module):
    # type: (Any) -> None
    prefix = "" if hasattr(module, "fifo_queue_v2") else "_"
    first_in_first_out = getattr(module, prefix + "fifo_queue_v2")

    def unshuffled(original, **options):
        # type: (Any, **Any) -> Any
        least = options.pop("min_after_dequeue")
        del options["seed"], options["seed2"]
        queue = first_in_first_out(**options)
        shuffle = _note("queue", "elements", options["capacity"], None, least=least)
        queue.op._tfhoist_shuffle = shuffle
        return queue

    hooks.wrap(module, prefix + "random_shuffle_queue_v2", unshuffled)


def _patch_producers(module):
    # type: (Any) -> None
    hooks.wrap(module, "input_producer", _produce_in_order)


def _produce_in_order(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    seed = hooks.argument(args, kwargs, 4, "seed")
    is_shuffled = hooks.argument(args, kwargs, 3, "shuffle", True)
    if is_shuffled and seed is not None and PLAN["seeded_order"]:
        journal.write("seeded_order")
    elif is_shuffled:
        rows = hooks.argument(args, kwargs, 0, "input_tensor")
        shape = rows.get_shape() if hasattr(rows, "get_shape") else [len(rows)]
        size = _constant(shape[0])
        shuffle = _note("producer", "elements", size, seed, least=size)
        args, kwargs = hooks.replaced(args, kwargs, 3, "shuffle", False)
        queue = original(*args, **kwargs)
        queue.queue_ref.op._tfhoist_shuffle = shuffle
        return queue
    return original(*args, **kwargs)


def _patch_runner(module):
    # type: (Any) -> None
    hooks.wrap(module.QueueRunner, "__init__", _run_one_thread)


def _run_one_thread(original, runner, queue=None, enqueue_ops=None, *args, **kwargs):
    # type: (Any, Any, Any, Any, *Any, **Any) -> None
    if enqueue_ops and all(_empties_a_bucket(op) for op in enqueue_ops):
        # Each bucket needs its thread: one that is never emptied blocks the reader.
        journal.write("buckets")
    elif queue is not None and enqueue_ops:
        journal.write("queue", threads=len(enqueue_ops), branches=len(set(enqueue_ops)))
        enqueue_ops = list(enqueue_ops)[:1]
        for shuffle in consumers.shuffles_in([queue.queue_ref.op]):
            if hasattr(enqueue_ops[0], "get_attr"):
                shuffle.entry["stage"] = _queue_stage(enqueue_ops[0])
    original(runner, queue, enqueue_ops, *args, **kwargs)


def _empties_a_bucket(enqueue):
    # type: (Any) -> bool
    return "enqueue_from_bucket_" in getattr(enqueue, "name", "")


def _queue_stage(enqueue):
    # type: (Any) -> str
    near = {op.type.replace("V2", "") for op in consumers.upstream([enqueue], ("QueueDequeue",))}
    if "QueueEnqueueMany" not in near and near & {"QueueDequeueMany", "ReaderReadUpTo"}:
        return "batches"
    readers = ("TFRecordReader", "TextLineReader", "FixedLengthRecordReader")
    return "records" if near.intersection(readers) else "elements"


def _patch_datasets(module):
    # type: (Any) -> None
    for name in ("DatasetV1", "DatasetV2", "Dataset"):
        dataset = vars(module).get(name)
        own = vars(dataset) if dataset else {}
        for method, around in (
            ("map", _map_in_order),
            ("shuffle", _shuffle),
            ("interleave", _interleave),
            ("cache", _cache),
            ("zip", _zip),
            ("take", _picking("take", "count", -1)),
            ("skip", _picking("skip", "count", 0)),
            ("shard", _picking("shard", "num_shards", 1)),
        ):
            if method in own and (name != "DatasetV1" or method == "map"):
                hooks.wrap(dataset, method, around)


def _map_in_order(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """Random ops in a parallel map hand out their numbers by timing."""
    if hooks.argument(args, kwargs, 2, "num_parallel_calls") is not None:
        args, kwargs = hooks.replaced(args, kwargs, 2, "num_parallel_calls", None)
        kwargs.pop("deterministic", None)
    return original(*args, **kwargs)


def _interleave(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if PLAN["one_reader"]:
        return args[0].flat_map(hooks.argument(args, kwargs, 1, "map_func"))
    return original(*args, **kwargs)


def _dataset_stage(names):
    # type: (list[str]) -> str
    for name in names:
        if "Unbatch" in name or any(word in name for word in _READING_DATASETS):
            return "records"
        if "Batch" in name:
            return "batches"
    return "elements"


def _keeps_its_order(seed):
    # type: (Any) -> bool
    """The user chose this order, and only a port of a queue is unable to keep it."""
    is_seeded = functions.is_eager() and hooks.loaded("~eager.context").global_seed() is not None
    return (seed is not None or is_seeded) and not PLAN["has_queues"]


def _shuffle(original, dataset, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    seed = hooks.argument(args, kwargs, 1, "seed")
    if PLAN["shuffle"] or _keeps_its_order(seed):
        journal.write("shuffled")
        if functions.is_eager() and steps.progress.step and not _keeps_its_order(seed):
            journal.write("rebuilt", stream="shuffle", is_seeded=False)
        return original(dataset, *args, **kwargs)
    names = [type(item).__name__ for item in consumers.lineage(dataset)]
    unshuffled = dataset.skip(0)
    unshuffled._tfhoist_shuffle = _note(
        "dataset",
        _dataset_stage(names),
        hooks.argument(args, kwargs, 0, "buffer_size"),
        seed,
        once=hooks.argument(args, kwargs, 2, "reshuffle_each_iteration") is False,
        mixes_epochs=any("Repeat" in name for name in names),
    )
    unshuffled._tfhoist_shuffle.entry["rows"] = _row_count(dataset)
    return unshuffled


def _row_count(dataset):
    # type: (Any) -> int | None
    """How many elements it has, if they are the slices of a tensor."""
    before = consumers.lineage(dataset)
    if not all(type(item).__name__.lstrip("_") in _ROW_FOR_ROW for item in before):
        return None
    columns = hooks.loaded("~util.nest").flatten(getattr(before[-1], "_tensors", []))
    return _constant(columns[0].get_shape()[0]) if columns else None


def _picking(method, parameter, keeps_all):
    # type: (str, str, int) -> Any
    """What a method picks by its position is another element once the shuffle is on."""

    def around(original, dataset, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> Any
        before = consumers.lineage(dataset)
        names = [type(item).__name__ for item in before]
        # Counting epochs or batches only sets the length of the run.
        if not any("Repeat" in name or "Batch" in name for name in names):
            for shuffle in consumers.shuffles_in(before):
                if _constant(hooks.argument(args, kwargs, 0, parameter)) != keeps_all:
                    shuffle.entry["picked_by"] = method
        return original(dataset, *args, **kwargs)

    return around


def _cache(original, dataset, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    """A cache keeps the first order of a shuffle, unless the epochs lie between the two."""
    before = consumers.lineage(dataset)
    in_one_epoch = itertools.takewhile(lambda item: "Repeat" not in type(item).__name__, before)
    for shuffle in consumers.shuffles_in(list(in_one_epoch)):
        shuffle.entry["once"] = True
    return original(dataset, *args, **kwargs)


def _zip(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    zipped = original(*args, **kwargs)
    for shuffle in consumers.shuffles_in(consumers.lineage([args, kwargs])):
        shuffle.entry["partial"] = True
    return zipped


def _patch_fused_map(module):
    # type: (Any) -> None
    hooks.wrap(getattr(module, "_MapAndBatchDataset", None), "__init__", _map_and_batch_in_order)


def _map_and_batch_in_order(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    args, kwargs = hooks.replaced(args, kwargs, 4, "num_parallel_calls", 1)
    return original(*args, **kwargs)
