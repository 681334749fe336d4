"""Turn the shuffling and the threads of input pipelines off, and list each shuffle.

Queues are always calmed, since their order depends on timing. `Dataset.shuffle` repeats under
pinned seeds, so it is turned off only when the plan says so.
"""

from . import frames, hooks, journal, steps
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_INPUT_OPS = ("QueueDequeue", "IteratorGetNext")
_READING_DATASETS = ("FlatMap", "Interleave", "TFRecord", "TextLine", "FixedLength", "Csv")


class _State(object):
    shuffles = []  # type: list[dict[str, Any]]
    queues = {}  # type: dict[str, dict[str, Any]]
    counted_sites = set()  # type: set[int]


def install():
    # type: () -> None
    hooks.after_import("~ops.gen_data_flow_ops", _patch_queue_ops)
    hooks.after_import("~training.input", _patch_producers)
    hooks.after_import("~training.queue_runner_impl", _patch_runner)
    hooks.after_import("~data.ops.dataset_ops", _patch_datasets)
    steps.finishers.append(lambda: journal.write("shuffles", shuffles=_State.shuffles))


def _note(kind, stage, size, seed, **more):
    # type: (str, str, Any, Any, **Any) -> dict[str, Any]
    place = frames.user_stack(frames.outwards())[:1]
    shuffle = dict(more, by=kind, stage=stage, size=_constant(size), seed=_constant(seed), at=place)
    # A pipeline that a loop builds again and again is one pipeline.
    is_new = steps.progress.began is None or shuffle not in _State.shuffles
    if is_new and shuffle["size"] != 1:
        _State.shuffles.append(shuffle)
    return shuffle


def _constant(number):
    # type: (Any) -> int | None
    if hasattr(number, "get_shape"):
        number = hooks.loaded("~framework.tensor_util").constant_value(number)
    try:
        return int(number)
    except (TypeError, ValueError):
        return None


def _upstream(ops, stop_at=()):
    # type: (Any, tuple[str, ...]) -> set[Any]
    seen, pending = set(), list(ops)
    while pending:
        op = pending.pop()
        if op not in seen:
            seen.add(op)
            if not op.type.startswith(stop_at):
                pending += [tensor.op for tensor in op.inputs] + list(op.control_inputs)
    return seen


def saw_run(site, ops):
    # type: (int, list[Any]) -> None
    """Features and labels that come from two pipelines would be shuffled apart."""
    if _State.shuffles and site not in _State.counted_sites:
        _State.counted_sites.add(site)
        with steps.unobserved():
            inputs = [op for op in _upstream(ops, _INPUT_OPS) if op.type.startswith(_INPUT_OPS)]
            journal.write("inputs", count=len(inputs))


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
        _State.queues[queue.op.name] = shuffle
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
        _note("producer", "elements", size, seed, least=size)
        args, kwargs = hooks.replaced(args, kwargs, 3, "shuffle", False)
    return original(*args, **kwargs)


def _patch_runner(module):
    # type: (Any) -> None
    hooks.wrap(module.QueueRunner, "__init__", _run_one_thread)


def _run_one_thread(original, runner, queue=None, enqueue_ops=None, *args, **kwargs):
    # type: (Any, Any, Any, Any, *Any, **Any) -> None
    if queue is not None and enqueue_ops:
        journal.write("queue", threads=len(enqueue_ops), branches=len(set(enqueue_ops)))
        enqueue_ops = list(enqueue_ops)[:1]
        shuffle = _State.queues.pop(queue.queue_ref.op.name, None)
        if shuffle is not None and hasattr(enqueue_ops[0], "get_attr"):
            shuffle["stage"] = _queue_stage(enqueue_ops[0])
    original(runner, queue, enqueue_ops, *args, **kwargs)


def _queue_stage(enqueue):
    # type: (Any) -> str
    near = {op.type.replace("V2", "") for op in _upstream([enqueue], ("QueueDequeue",))}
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
            ("zip", _zip),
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


def _lineage(dataset):
    # type: (Any) -> list[Any]
    """A dataset and those that it is made from, nearest first."""
    found, pending = [], [dataset]
    while pending:
        item = pending.pop(0)
        if isinstance(item, dict):
            pending += item.values()
        elif isinstance(item, (list, tuple)):
            pending += item
        elif hasattr(item, "flat_map"):
            found.append(item)
            pending += [vars(item).get(k) for k in ("_input_dataset", "_dataset", "_datasets")]
    return found


def _dataset_stage(names):
    # type: (list[str]) -> str
    for name in names:
        if "Unbatch" in name or any(word in name for word in _READING_DATASETS):
            return "records"
        if "Batch" in name:
            return "batches"
    return "elements"


def _shuffle(original, dataset, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    if PLAN["shuffle"]:
        journal.write("shuffled")
        return original(dataset, *args, **kwargs)
    names = [type(item).__name__ for item in _lineage(dataset)]
    unshuffled = dataset.skip(0)
    unshuffled._tfhoist_shuffle = _note(
        "dataset",
        _dataset_stage(names),
        hooks.argument(args, kwargs, 0, "buffer_size"),
        hooks.argument(args, kwargs, 1, "seed"),
        once=hooks.argument(args, kwargs, 2, "reshuffle_each_iteration") is False,
        mixes_epochs=any("Repeat" in name for name in names),
    )
    return unshuffled


def _zip(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    zipped = original(*args, **kwargs)
    for dataset in _lineage([args, kwargs]):
        if "_tfhoist_shuffle" in vars(dataset):
            dataset._tfhoist_shuffle["partial"] = True
    return zipped
