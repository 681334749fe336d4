"""Record what the user's own code prints and logs. Libraries print timings and warnings."""

import linecache
import re
import sys

from . import frames, hooks, journal, steps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

MAX_CHARACTERS = 20 << 20
_PRINTERS = ("pprint", "json", "csv", "codecs", "six", "click")
_LOGGERS = ("logging",)
_SIZE_IN_CODE = re.compile(
    r"get_operations\(|graph_def(\(\))?\.(node|ByteSize)|memory_info|ru_maxrss"
)


class _Budget(object):
    left = MAX_CHARACTERS


class _Stream(object):
    def __init__(self, stream):
        # type: (Any) -> None
        self._stream = stream

    def write(self, text):
        # type: (Any) -> Any
        written = self._stream.write(text)
        if frames.called_by_user(_PRINTERS):
            record(text)
        return written

    def writelines(self, lines):
        # type: (Any) -> None
        for line in lines:
            self.write(line)

    def __getattr__(self, name):
        # type: (str) -> Any
        return getattr(self._stream, name)


def install():
    # type: () -> None
    sys.stdout, sys.stderr = _Stream(sys.stdout), _Stream(sys.stderr)
    hooks.after_import("logging", lambda logging: hooks.wrap(logging.Logger, "handle", _log))


def _log(original, logger, entry):
    # type: (Any, Any, Any) -> Any
    if frames.called_by_user(_LOGGERS):
        try:
            record(entry.getMessage() + "\n")
        except (TypeError, ValueError):  # logging reports a bad format itself
            pass
    return original(logger, entry)


def record(text):
    # type: (Any) -> None
    if _Budget.left > 0 and not steps.progress.finished:
        _Budget.left -= len(text)
        journal.write("text", text=journal.readable(_without_sizes(text)))


def _without_sizes(text):
    # type: (Any) -> Any
    """Whoever hunts a leak prints the size of the graph or the process, which a fix changes."""
    frame = frames.nearest_of_user()
    code = linecache.getline(frame.f_code.co_filename, frame.f_lineno) if frame else ""
    if _SIZE_IN_CODE.search(code):
        return re.sub(r"\d[\d.,]*", "#", journal.readable(text))
    return text
