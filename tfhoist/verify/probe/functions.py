"""TensorFlow 2: record what each call of a traced function, or each Keras batch, returns."""

import sys
import threading

from . import frames, hooks, steps, values
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


class _Calls(threading.local):
    depth = 0
    count = 0
    count_at_batch = 0


calls = _Calls()


def install():
    # type: () -> None
    hooks.after_import(
        "~eager.def_function ~eager.function ~eager.polymorphic_function.polymorphic_function "
        "~eager.polymorphic_function.concrete_function",
        _patch,
    )
    hooks.after_import(
        "keras.src.callbacks.callback_list keras.src.callbacks keras.callbacks "
        "tf_keras.src.callbacks",
        _patch_keras,
    )


def begin():
    # type: () -> None
    if not PLAN["grappler"]:
        hooks.after_import("tensorflow", _turn_grappler_off)


def is_eager():
    # type: () -> bool
    check = getattr(hooks.loaded("~eager.context"), "executing_eagerly", None)
    return bool(check and check())


def _turn_grappler_off(tensorflow):
    # type: (Any) -> None
    if is_eager():
        tensorflow.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


def _patch(module):
    # type: (Any) -> None
    for name in ("Function", "ConcreteFunction"):
        hooks.wrap(getattr(module, name, None), "__call__", _call)
        hooks.wrap(getattr(module, name, None), "get_concrete_function", _trace)


def _trace(_original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    counts = int(is_eager())
    calls.depth += counts
    try:
        return _original(*args, **kwargs)
    finally:
        calls.depth -= counts


def _call(_original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if calls.depth or steps.thread.in_probe or steps.progress.finished or not is_eager():
        return _original(*args, **kwargs)
    stack = list(frames.outwards())
    if not steps.is_the_programs(stack):
        return _original(*args, **kwargs)
    site = steps.arrive(stack)
    del stack
    calls.count += 1
    try:
        result = _trace(_original, *args, **kwargs)
    except Exception:
        steps.record(site, [values.word("raises " + type(sys.exc_info()[1]).__name__)])
        raise
    with steps.unobserved():
        steps.record(site, values.leaves(result, None, getattr(args[0], "_name", None) or ""))
    return result


def _patch_keras(module):
    # type: (Any) -> None
    for phase in ("train", "test", "predict"):
        callbacks = getattr(module, "CallbackList", None)
        hooks.wrap(callbacks, "on_%s_batch_begin" % phase, _begin_batch)
        hooks.wrap(callbacks, "on_%s_batch_end" % phase, _end_batch)


def _begin_batch(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    calls.count_at_batch = calls.count
    return original(*args, **kwargs)


def _end_batch(original, callbacks, batch, logs=None):
    # type: (Any, Any, Any, Any) -> Any
    """With `run_eagerly`, a batch calls no traced function."""
    if calls.count == calls.count_at_batch and is_eager():
        site = steps.arrive(list(frames.outwards()))
        with steps.unobserved():
            steps.record(site, values.leaves(logs))
    return original(callbacks, batch, logs)
