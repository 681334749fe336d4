"""`tf.print` and `tf.Print` write from native code, so mark their messages for tfhoist to find."""

from . import hooks, steps, writes
from .marks import PRINT_END, PRINT_START

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


def install():
    # type: () -> None
    hooks.after_import("~ops.gen_logging_ops", _patch)


def _patch(module):
    # type: (Any) -> None
    hooks.wrap(module, "print_v2", _print_text)
    hooks.wrap(module, "_print", _print_tensors)


def _print_text(original, text, output_stream="stderr", *args, **kwargs):
    # type: (Any, Any, str, *Any, **Any) -> Any
    if output_stream.startswith("file://"):
        path = writes.change(output_stream[len("file://") :])
        return original(text, "file://" + path, *args, **kwargs)
    with steps.unobserved():
        text = hooks.loaded("~ops.gen_string_ops").string_join([PRINT_START, text, PRINT_END])
    # TensorFlow's log is turned down, and would drop the message.
    return original(text, "stdout" if output_stream == "stdout" else "stderr", *args, **kwargs)


def _print_tensors(original, value, data, message=None, *args, **kwargs):
    # type: (Any, Any, Any, Any, *Any, **Any) -> Any
    """The op prints its message and then each tensor, so the closing mark is one more."""
    with steps.unobserved():
        closing = hooks.loaded("~framework.constant_op").constant(PRINT_END)
    return original(value, list(data) + [closing], PRINT_START + (message or ""), *args, **kwargs)
