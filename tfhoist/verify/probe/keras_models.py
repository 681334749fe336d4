"""Keras on TensorFlow 2: eager batches, direct calls of a model, and progress bars."""

import sys
import threading

from . import eager, frames, functions, hooks, steps, text, variables

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_VERBOSE_POSITIONS = {"fit": 5, "evaluate": 4, "predict": 3}


class _Batch(threading.local):
    calls_before = 0


_batch = _Batch()


def install():
    # type: () -> None
    hooks.after_import(
        "keras.src.callbacks.callback_list keras.src.callbacks keras.callbacks "
        "tf_keras.src.callbacks ~keras.callbacks",
        _patch_callbacks,
    )
    hooks.after_import(
        "keras.src.models.model keras.src.engine.training keras.engine.training "
        "tf_keras.src.engine.training ~keras.engine.training",
        _patch_model,
    )


def _patch_callbacks(module):
    # type: (Any) -> None
    callbacks = getattr(module, "CallbackList", None)
    for phase in ("train", "test", "predict"):
        hooks.wrap(callbacks, "on_%s_batch_begin" % phase, _begin_batch)
        hooks.wrap(callbacks, "on_%s_batch_end" % phase, _end_batch)


def _begin_batch(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    _batch.calls_before = functions.calls.count
    return original(*args, **kwargs)


def _end_batch(original, callbacks, batch, logs=None):
    # type: (Any, Any, Any, Any) -> Any
    _record_unless_traced(_batch.calls_before, logs)
    return original(callbacks, batch, logs)


def _on_batch(_original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    calls_before = functions.calls.count
    result = _original(*args, **kwargs)
    if frames.called_by_user():
        _record_unless_traced(calls_before, result)
    return result


def _record_unless_traced(calls_before, result):
    # type: (int, Any) -> None
    """With `run_eagerly`, a batch calls no traced function."""
    if functions.calls.count == calls_before and functions.is_outermost():
        functions.record(steps.arrive(list(frames.outwards())), result)


def _patch_model(module):
    # type: (Any) -> None
    model = getattr(module, "Model", None)
    hooks.wrap(model, "__call__", _call_model)
    hooks.wrap(model, "_init_batch_counters", _make_counters)
    for name in _VERBOSE_POSITIONS:
        hooks.wrap(model, name, _note_progress_bar)
    for phase in ("train", "test", "predict"):
        hooks.wrap(model, "%s_on_batch" % phase, _on_batch)


def _make_counters(original, model):
    # type: (Any, Any) -> None
    """Keras 2 counts the batches since the last `fit`, `evaluate` or `predict` began."""
    original(model)
    variables.forget([model._train_counter, model._test_counter, model._predict_counter])


def _call_model(_original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """A call on symbolic inputs builds a larger model, and computes nothing."""
    if functions.is_outermost() and any(map(_has_data, args[1:2])):
        return eager.observe(_original, *args, **kwargs)
    return _original(*args, **kwargs)


def _has_data(inputs):
    # type: (Any) -> bool
    kinds = sys.modules["numpy"].ndarray, hooks.loaded("~framework.ops").EagerTensor
    return all(isinstance(part, kinds) for part in hooks.loaded("~util.nest").flatten(inputs))


def _note_progress_bar(_original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """The default bar is Keras's own logging. One that the user asked for is their output."""
    position = _VERBOSE_POSITIONS.get(_original.__name__, len(args))
    verbose = hooks.argument(args, kwargs, position, "verbose")
    if verbose and verbose != "auto" and frames.called_by_user():
        text.record("(the progress bar of verbose=%s)\n" % verbose)
    return _original(*args, **kwargs)
