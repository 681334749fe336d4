"""Note the constants that TensorFlow makes of the values that tfhoist has marked in the source."""

import sys

from . import frames, hooks, journal, steps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


class _Pass(object):
    """One value of an operand, until the next takes its place."""

    def __init__(self, value, filename, lines):
        # type: (Any, str, tuple[int, int]) -> None
        self.value, self.filename, self.lines = value, filename, lines
        self.made = []  # type: list[tuple[str, list[int]]]

    def is_being_built_on(self):
        # type: () -> bool
        first, last = self.lines
        return any(
            frame.f_code.co_filename == self.filename and first <= frame.f_lineno <= last
            for frame in frames.outwards()
        )


_passes = {}  # type: dict[int, _Pass]


def install():
    # type: () -> None
    builtins = sys.modules["builtins" if sys.version_info[0] > 2 else "__builtin__"]
    vars(builtins)["_tfhoist_operand"] = _mark
    # What differs tends to come late: a short last batch, a call after the loop.
    steps.reasons_to_go_on.append(lambda: bool(_passes))
    steps.finishers.append(_report_last_passes)


def _patch(tensor_util):
    # type: (Any) -> None
    hooks.wrap(tensor_util, "make_tensor_proto", _convert)


def _mark(number, lines, value):
    # type: (int, tuple[int, int], Any) -> Any
    with journal.lock:
        if not _passes:
            hooks.after_import("~framework.tensor_util", _patch)
        if number in _passes:
            journal.write("operand", number=number, made=_passes[number].made)
        _passes[number] = _Pass(value, sys._getframe(1).f_code.co_filename, lines)
    return value


def _convert(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    proto = original(*args, **kwargs)
    value = hooks.argument(args, kwargs, 0, "values")
    for current in list(_passes.values()):
        if current.value is value and current.is_being_built_on():
            dtype = hooks.loaded("~framework.dtypes").as_dtype(proto.dtype)
            current.made.append((dtype.name, [size.size for size in proto.tensor_shape.dim]))
    return proto


def _report_last_passes():
    # type: () -> None
    """The run may have been stopped between a value and its op."""
    for number, last in list(_passes.items()):
        if last.made:
            journal.write("operand", number=number, made=last.made)
