"""TensorFlow 2: record what each call of a traced function returns."""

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
    function = None  # type: Any
    """The traced function that the program is calling."""


calls = _Calls()
after_each_call = []  # type: list[Any]


def install():
    # type: () -> None
    hooks.after_import(
        "~eager.def_function ~eager.function ~eager.polymorphic_function.polymorphic_function "
        "~eager.polymorphic_function.concrete_function",
        _patch,
    )


def begin():
    # type: () -> None
    if not PLAN["grappler"]:
        hooks.after_import("tensorflow", _turn_grappler_off)


def is_eager():
    # type: () -> bool
    check = getattr(hooks.loaded("~eager.context"), "executing_eagerly", None)
    return bool(check and check())


def is_outermost():
    # type: () -> bool
    """Whether a call that is made now is a run of the program's, and no part of another."""
    return not (calls.depth or steps.thread.in_probe or steps.progress.finished) and is_eager()


def _turn_grappler_off(tensorflow):
    # type: (Any) -> None
    if is_eager():
        tensorflow.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


def _patch(module):
    # type: (Any) -> None
    for name in ("Function", "ConcreteFunction"):
        hooks.wrap(getattr(module, name, None), "__call__", _call)
        hooks.wrap(getattr(module, name, None), "get_concrete_function", nested)


def nested(_original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """Make a call whose own calls are no runs, and whose graphs are traces."""
    counts = int(is_eager())
    calls.depth += counts
    try:
        return _original(*args, **kwargs)
    finally:
        calls.depth -= counts


def _call(_original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if not is_outermost() or not steps.is_the_programs(list(frames.outwards())):
        return _original(*args, **kwargs)
    function = calls.function = args[0]
    try:
        result = as_run(getattr(function, "_name", None) or "", _original, args, kwargs)
    finally:
        calls.function = None
    for listener in after_each_call:
        listener(function)
    return result


def as_run(name, original, args, kwargs, **marks):
    # type: (str, Any, Any, Any, **Any) -> Any
    site = steps.arrive(list(frames.outwards()))
    calls.count += 1
    try:
        result = nested(original, *args, **kwargs)
    except Exception:
        steps.record(site, [values.word("raises " + type(sys.exc_info()[1]).__name__)])
        raise
    record(site, result, name, **marks)
    return result


def record(site, result, name="", **marks):
    # type: (int, Any, str, **Any) -> None
    with steps.unobserved():
        steps.record(site, [dict(leaf, **marks) for leaf in values.leaves(result, None, name)])
