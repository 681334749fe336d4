"""TensorFlow 2: the runs of a program that calls no traced function, or not yet.

They are the elements of a Dataset, the calls that trace behind the user's back, and the calls of
a Python function that the other version traces.
"""

import sys
import threading

from . import frames, functions, hooks, journal, steps
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_paired = set()  # type: set[tuple[str | None, str]]


class _PairedCall(threading.local):
    frame = None  # type: Any
    site = 0


_running = _PairedCall()


def install():
    # type: () -> None
    hooks.after_import("~data.ops.iterator_ops", _patch_iterator)
    hooks.after_import("~eager.backprop", _patch_tape)
    hooks.after_import("~ops.parallel_for.control_flow_ops", _patch_vectorizer)


def begin():
    # type: () -> None
    _paired.update((journal.native(path), journal.native(name)) for path, name in PLAN["paired"])
    if _paired:
        threading.setprofile(_follow_paired_calls)
        sys.setprofile(_follow_paired_calls)


def _patch_iterator(module):
    # type: (Any) -> None
    for name in ("OwnedIterator", "IteratorV2", "EagerIterator"):
        hooks.wrap(getattr(module, name, None), "_next_internal", _next_element)


def _next_element(original, iterator):
    # type: (Any, Any) -> Any
    element = original(iterator)
    if functions.is_outermost() and frames.called_by_user(("python.data.ops", "python.distribute")):
        functions.record(steps.arrive(list(frames.outwards())), element, "element")
    return element


def _patch_tape(module):
    # type: (Any) -> None
    for name in ("jacobian", "batch_jacobian"):
        hooks.wrap(module.GradientTape, name, observe)


def _patch_vectorizer(module):
    # type: (Any) -> None
    """`tf.vectorized_map` is bound before this module has run, and looks `pfor` up later."""
    hooks.wrap(module, "pfor", observe)


def observe(_original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if not functions.is_outermost() or not frames.called_by_user(("parallel_for", "python.util")):
        return _original(*args, **kwargs)
    return functions.as_run("", _original, args, kwargs, is_eager=True)


def _follow_paired_calls(frame, event, result):
    # type: (Any, str, Any) -> None
    if event == "return" and frame is _running.frame:
        _running.frame = None
        functions.calls.depth -= 1
        functions.record(_running.site, result, frame.f_code.co_name)
    elif event == "call" and not functions.calls.depth:
        code = frame.f_code
        is_paired = (frames.user_path(code.co_filename), code.co_name) in _paired
        if is_paired and functions.is_outermost():
            _running.frame, _running.site = frame, steps.arrive(list(frames.callers(frame)))
            functions.calls.depth += 1
