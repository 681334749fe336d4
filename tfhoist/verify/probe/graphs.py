"""Count the ops that each line adds to a graph that lives on, and the graphs and traces."""

import gc
import weakref

from . import frames, functions, hooks, journal, steps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

# Collecting garbage to count the live graphs may take this share of the run's time.
COLLECTING_SHARE = 0.05


class _Counts(object):
    def __init__(self):
        # type: () -> None
        # For each live graph, the step at which each site first built on it.
        self.builders = weakref.WeakKeyDictionary()  # type: Any
        self.tracers = {}  # type: dict[int, int]
        self.built = {}  # type: dict[int, int]
        self.traced = {}  # type: dict[int, int]
        self.constants = {}  # type: dict[int, set[str]]
        self.has_new_graphs = False
        self.started = journal.now()
        self.collecting = 0.0


_counts = _Counts()


def install():
    # type: () -> None
    hooks.after_import("~framework.ops", _patch)
    hooks.after_import("tensorflow", _freeze)
    steps.samplers.append(_sample)


def begin():
    # type: () -> None
    _counts.started = journal.now()


def _patch(ops):
    # type: (Any) -> None
    hooks.wrap(ops.Graph, "__init__", _construct)
    if hasattr(ops.Graph, "_create_op_helper"):
        hooks.wrap(ops.Graph, "_create_op_helper", _add_op)
    else:
        hooks.wrap(ops.Graph, "_add_op", _add_op)


def _freeze(tensorflow):
    # type: (Any) -> None
    """A collection need not look through TensorFlow's own million objects."""
    if hasattr(gc, "freeze"):
        gc.freeze()


def _construct(original, graph, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    original(graph, *args, **kwargs)
    _counts.builders[graph] = {}
    _counts.has_new_graphs = True
    if functions.calls.depth and functions.is_eager():
        site = repeating_site(graph)
        if site is not None:
            _counts.traced[site] = _counts.traced.get(site, 0) + 1


def repeating_site(graph):
    # type: (Any) -> int | None
    """The site that builds now, if it built on this graph, or traced, in an earlier step."""
    if steps.progress.began is None:
        return None
    firsts = _counts.tracers if functions.calls.depth else _counts.builders.get(graph, {})
    site, step = frames.site(frames.outwards()), steps.progress.step
    return site if firsts.setdefault(site, step) < step else None


def _add_op(original, graph, op, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> Any
    result = original(graph, op, *args, **kwargs)
    steps.progress.ops += not steps.thread.in_probe
    if not steps.thread.in_probe and steps.progress.began is not None:
        with steps.unobserved():
            site = repeating_site(graph)
            if site is not None:
                _counts.built[site] = _counts.built.get(site, 0) + 1
                if op.type == "Const" and not functions.calls.depth:
                    _note_constant(site, op.outputs[0])
    return result


def _note_constant(site, tensor):
    # type: (int, Any) -> None
    """What a placeholder would have to be, to stand in for it."""
    shape = tensor.get_shape()
    kind = "%s%s" % (tensor.dtype.name, shape.as_list() if shape.ndims is not None else "[...]")
    kinds = _counts.constants.setdefault(site, set())
    if kind not in kinds and len(kinds) < 8:
        kinds.add(kind)
        journal.write("constant", site=site, type=kind.replace("L", ""))


def live_graphs():
    # type: () -> int
    started = journal.now()
    gc.collect()
    _counts.collecting += journal.now() - started
    _counts.has_new_graphs = False
    return len(_counts.builders)


def _sample():
    # type: () -> dict[str, Any]
    sample = {"built": _counts.built, "traced": _counts.traced}  # type: dict[str, Any]
    _counts.built, _counts.traced = {}, {}
    if not _counts.has_new_graphs:
        sample["graphs"] = len(_counts.builders)
    elif _counts.collecting <= COLLECTING_SHARE * (journal.now() - _counts.started):
        sample["graphs"] = live_graphs()
    return sample
