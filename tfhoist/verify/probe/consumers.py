"""Find the pipeline that each shuffle belongs to, and whether it plays one order again.

Pipelines are numbered as the program first takes from them. That is the same in both versions,
whether the training data comes from a queue or from a Dataset.
"""

import collections

from . import frames, functions, hooks, journal, steps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_TAKING_OPS = ("QueueDequeue", "IteratorGetNext")


class Shuffle(object):
    """One shuffle as it was built. `entry` describes it, and those that its line built before."""

    def __init__(self, entry, orders, order):
        # type: (dict[str, Any], set[Any], Any) -> None
        self.entry, self._played_orders = entry, orders
        self._order = order
        """Its seeds, if they fix its order."""

    def start(self, pipeline):
        # type: (int) -> None
        if self.entry["feeds"] is not None and pipeline not in self.entry["feeds"]:
            self.entry["feeds"] = sorted(self.entry["feeds"] + [pipeline])
        if self._order is not None:
            self.entry["replays"] = self.entry["replays"] or self._order in self._played_orders
            self._played_orders.add(self._order)


class _Source(object):
    """What one queue or iterator is fed by."""

    def __init__(self, parts, shuffles):
        # type: (list[Any], list[Shuffle]) -> None
        self.parts, self.shuffles = parts, shuffles
        self.session = None  # type: int | None
        """The session that it has been started in."""


class _Pipelines(object):
    is_on = False
    is_complete = True
    numbers = {}  # type: dict[Any, int]
    made_at = collections.Counter()  # type: Any
    counted_sites = set()  # type: set[int]


def install():
    # type: () -> None
    hooks.after_import("~data.ops.dataset_ops", _patch_datasets)
    hooks.after_import("~data.ops.iterator_ops", _patch_iterators)
    steps.finishers.append(_report)


def saw_shuffle():
    # type: () -> None
    _Pipelines.is_on = True


def _report():
    # type: () -> None
    count = len(set(_Pipelines.numbers.values()))
    journal.write("pipelines", count=count if _Pipelines.is_complete else None)


def upstream(ops, stop_at=(), through_queues=False):
    # type: (Any, tuple[str, ...], bool) -> list[Any]
    """Depth first, so that the order depends on the model alone."""
    found, seen, pending = [], set(), list(ops)[::-1]
    while pending:
        op = pending.pop()
        if op in seen:
            continue
        seen.add(op)
        found.append(op)
        if through_queues and _is_queue(op):
            pending += _enqueues_on(op)
        elif not op.type.startswith(stop_at):
            pending += sorted(op.control_inputs, key=lambda control: control.name)
            pending += [tensor.op for tensor in op.inputs][::-1]
    return found


def _enqueues_on(handle):
    # type: (Any) -> list[Any]
    """An enqueue under a `cond`, as for a bucket, gets its queue through a Switch."""
    users = [user for output in handle.outputs for user in output.consumers()]
    switched = [op for user in users if user.type.endswith("Switch") for op in _enqueues_on(user)]
    return [user for user in users if "Enqueue" in user.type] + switched


def _is_queue(op):
    # type: (Any) -> bool
    return bool(op.type.endswith(("Queue", "QueueV2")))


def lineage(dataset):
    # type: (Any) -> list[Any]
    """A dataset and those that it is made from, nearest first."""
    found, pending = [], [dataset]  # type: list[Any], list[Any]
    while pending:
        item = pending.pop(0)
        if isinstance(item, dict):
            pending += item.values()
        elif isinstance(item, (list, tuple)):
            pending += item
        elif hasattr(item, "flat_map") and not any(item is other for other in found):
            found.append(item)
            pending += [part for name, part in sorted(vars(item).items()) if _holds_inputs(name)]
    return found


def _holds_inputs(attribute):
    # type: (str) -> bool
    return "dataset" in attribute or "input" in attribute


def shuffles_in(things):
    # type: (list[Any]) -> list[Shuffle]
    return [thing._tfhoist_shuffle for thing in things if hasattr(thing, "_tfhoist_shuffle")]


def _patch_datasets(module):
    # type: (Any) -> None
    for name in ("DatasetV1", "Dataset"):
        for kind in ("one_shot", "initializable"):
            for method in ("make_%s_iterator" % kind, "_make_%s_iterator" % kind):
                hooks.wrap(vars(module).get(name), method, _make_iterator)


def _patch_iterators(module):
    # type: (Any) -> None
    hooks.wrap(module.Iterator, "make_initializer", _make_initializer)
    hooks.wrap(getattr(module, "OwnedIterator", None), "__init__", _iterate_eagerly)


def _dataset_source(dataset):
    # type: (Any) -> _Source
    """A pipeline that a loop builds again and again is one pipeline."""
    place = frames.user_stack(frames.outwards())
    _Pipelines.made_at[place] += 1
    number = _Pipelines.made_at[place] if steps.progress.step == 0 else 1
    return _Source([(place, number)], shuffles_in(lineage(dataset)))


def _make_iterator(original, dataset, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    iterator = original(dataset, *args, **kwargs)
    if not functions.is_eager():
        resource = iterator._iterator_resource.op
        if not hasattr(resource, "_tfhoist_source"):
            resource._tfhoist_source = _dataset_source(dataset)
    return iterator


def _make_initializer(original, iterator, dataset, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> Any
    initializer = original(iterator, dataset, *args, **kwargs)
    if not functions.is_eager():
        initializer._tfhoist_source = _dataset_source(dataset)
    return initializer


def _iterate_eagerly(original, iterator, dataset=None, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> None
    original(iterator, dataset, *args, **kwargs)
    if _Pipelines.is_on and dataset is not None:
        _start(_dataset_source(dataset))


def saw_run(site, ops):
    # type: (int, list[Any]) -> None
    if not _Pipelines.is_on:
        return
    with steps.unobserved():
        inputs = [found for op in ops for found in _input_ops(op)]
        for op in inputs:
            if op.type == "MakeIterator":
                _initialise(op)
            else:
                _take_from(op.inputs[0].op)
        if site not in _Pipelines.counted_sites:
            # Features and labels that come from two pipelines would be shuffled apart.
            _Pipelines.counted_sites.add(site)
            journal.write("inputs", count=len({op for op in inputs if op.type != "MakeIterator"}))


def _input_ops(op):
    # type: (Any) -> list[Any]
    if not hasattr(op, "_tfhoist_inputs"):
        kinds = _TAKING_OPS + ("MakeIterator",)
        op._tfhoist_inputs = [o for o in upstream([op], kinds) if o.type.startswith(kinds)]
    return list(op._tfhoist_inputs)


def _source_of(op):
    # type: (Any) -> Any
    return getattr(op, "_tfhoist_source", None)


def _initialise(initializer):
    # type: (Any) -> None
    iterator = initializer.inputs[1].op
    source = _source_of(initializer) or _source_of(iterator)
    if source:
        iterator._tfhoist_source, source.session = source, None


def _take_from(resource):
    # type: (Any) -> None
    if not hasattr(resource, "_tfhoist_source") and _is_queue(resource):
        resource._tfhoist_source = _queue_source(resource)
    source = _source_of(resource)
    if source is None:  # A handle that is fed, or a queue that a tensor selects.
        _Pipelines.is_complete = False
    elif source.session != steps.progress.session:
        source.session = steps.progress.session
        _start(source)


def _queue_source(queue):
    # type: (Any) -> _Source
    feeders = upstream([queue], through_queues=True)
    source = _Source([], shuffles_in(feeders))
    for op in feeders:
        if _is_queue(op):
            source.parts.append(op.name)
        elif hasattr(op, "_tfhoist_source"):
            source.shuffles += op._tfhoist_source.shuffles
    return source


def _start(source):
    # type: (_Source) -> None
    """Sources that share a queue are one pipeline."""
    numbers = _Pipelines.numbers
    known = [numbers[part] for part in source.parts if part in numbers]
    number = min(known) if known else len(set(numbers.values()))
    for part in source.parts:
        numbers.setdefault(part, number)
    for shuffle in source.shuffles:
        shuffle.start(number)
