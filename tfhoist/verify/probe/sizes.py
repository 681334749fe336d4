"""Whoever hunts a leak prints the size of the graph or the process, which a fix changes.

Note when the user's code takes such a measure, so that no other number is excused.
"""

import linecache
import re

from . import frames, hooks, journal, steps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_SIZE_IN_CODE = re.compile(
    r"get_operations\(|graph_def(\(\))?\.(node|ByteSize)|memory_info|ru_maxrss"
)
# The count itself is recorded, so it can be told from the other numbers of its line.
_PLAIN_OP_COUNT = re.compile(
    r"(?<![-+*/ ]) *len\([\w.()]+\.(get_operations\(\)|as_graph_def\(\)\.node)\)(?! *[-+*/])"
)
_STATUS_FILE = re.compile(r"/proc/(meminfo|\w+/stat(m|us))$")
_MEMORY_READERS = {
    "resource": "getrusage",
    "tracemalloc": "get_traced_memory",
    "psutil": "virtual_memory",
}


class _LastReading(object):
    runs = None  # type: int | None


def install():
    # type: () -> None
    hooks.after_import("~framework.ops", _patch_graph)
    hooks.after_import(" ".join(_MEMORY_READERS), _patch_memory_reader)


def _patch_graph(ops):
    # type: (Any) -> None
    hooks.wrap(ops.Graph, "get_operations", _count_ops)
    hooks.wrap(ops.Graph, "as_graph_def", _count_ops)


def _count_ops(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    result = original(*args, **kwargs)
    if frames.called_by_user(("client.session",)):
        journal.write("op_count", count=len(getattr(result, "node", result)))
    return result


def _patch_memory_reader(module):
    # type: (Any) -> None
    hooks.wrap(module, _MEMORY_READERS[module.__name__], _read_memory)
    for name in ("memory_info", "memory_full_info"):
        hooks.wrap(getattr(module, "Process", None), name, _read_memory)


def _read_memory(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    _note_reading()
    return original(*args, **kwargs)


def saw_open(path):
    # type: (Any) -> None
    if isinstance(path, str) and _STATUS_FILE.match(path):
        _note_reading()


def _note_reading():
    # type: () -> None
    if frames.called_by_user(("psutil", "memory_profiler")):
        _LastReading.runs = steps.progress.runs
        journal.write("memory_reading")


def has_just_read_memory():
    # type: () -> bool
    return _LastReading.runs == steps.progress.runs


def without_sizes(text):
    # type: (Any) -> Any
    """Without its numbers, if the line that prints it computes them from a measure."""
    frame = frames.nearest_of_user()
    code = linecache.getline(frame.f_code.co_filename, frame.f_lineno) if frame else ""
    is_computed = _SIZE_IN_CODE.search(code) and _SIZE_IN_CODE.search(_PLAIN_OP_COUNT.sub("", code))
    return re.sub(r"\d[\d.,]*", "#", text) if is_computed else text
