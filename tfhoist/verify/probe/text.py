"""Record what the program prints and logs, less the timings and warnings of its libraries."""

import io
import os
import re
import sys
import threading

from . import frames, hooks, journal, sizes, steps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

MAX_CHARACTERS = 20 << 20
# These print only what they are given, so their text is the user's own.
_PRINTERS = frozenset("pprint json csv codecs encodings six click numpy pandas".split())
_CHATTERERS = frozenset(
    "warnings logging absl traceback importlib _frozen_importlib threading "
    "tensorflow tensorflow_core keras tf_keras tqdm progressbar progress".split()
)
_FILE_TYPES = (io.TextIOWrapper, type(sys.__stdout__))  # type: Any
_LOG_FIELD = re.compile(r"[({](\w+)")

_logged = threading.local()


class _Budget(object):
    left = MAX_CHARACTERS


class _Stream(object):
    def __init__(self, stream, handle, owner=None):
        # type: (Any, int, Any) -> None
        self._stream, self._handle, self._owner = stream, handle, owner or self
        if hasattr(stream, "buffer"):
            self.buffer = _Stream(stream.buffer, handle, self)

    def write(self, text):
        # type: (Any) -> Any
        written = self._stream.write(text)
        # Under a stream that the program has opened anew, the text was recorded there.
        if self._owner in (self, sys.stdout, sys.stderr):
            _record_by_author(text, self._handle)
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
    _wrap_streams()
    steps.before_each_run.append(_wrap_streams)
    hooks.wrap(os, "write", _write_to_handle)
    hooks.wrap(os, "system", lambda original, command: _note_command(command) or original(command))
    hooks.after_import("subprocess", lambda module: hooks.wrap(module.Popen, "__init__", _start))
    hooks.after_import("logging", lambda logging: hooks.wrap(logging.Handler, "handle", _log))


def _wrap_streams():
    # type: () -> None
    """A program may open them anew, to change their encoding or their buffer."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        try:
            if isinstance(stream, _FILE_TYPES) and stream.fileno() in (1, 2):
                setattr(sys, name, _Stream(stream, stream.fileno()))
        except (ValueError, EnvironmentError):  # It is closed, or no file.
            continue


def _write_to_handle(original, handle, data):
    # type: (Any, int, Any) -> Any
    if handle in (1, 2):
        _record_by_author(data, handle)
    return original(handle, data)


def _start(original, process, args, *others, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> None
    _note_command(args)
    original(process, args, *others, **kwargs)


def _note_command(command):
    # type: (Any) -> Any
    """What another program prints is out of reach, so its command stands for it."""
    if frames.called_by_user(("subprocess",)):
        record(re.sub(r"\b%d\b" % os.getpid(), "PID", "(runs %r)\n" % (command,)))


def _log(original, handler, entry):
    # type: (Any, Any, Any) -> Any
    """A message counts once, and only if it reaches a handler."""
    if getattr(_logged, "entry", None) is not entry and frames.called_by_user(("logging",)):
        _logged.entry = entry
        try:
            record(entry.getMessage() + _extras(handler, entry) + "\n")
        except (TypeError, ValueError):  # logging reports a bad format itself
            pass
    return original(handler, entry)


def _extras(handler, entry):
    # type: (Any, Any) -> str
    """The fields of the user's own that the handler shows beside the message."""
    standard = list(vars(sys.modules["logging"].makeLogRecord({}))) + ["message", "asctime"]
    names = _LOG_FIELD.findall(getattr(handler.formatter, "_fmt", None) or "")
    own = [name for name in names if name not in standard and hasattr(entry, name)]
    return "".join(" (%s: %r)" % (name, getattr(entry, name)) for name in own)


def _record_by_author(text, handle):
    # type: (Any, int) -> None
    library, is_chatter = None, False
    for frame in frames.outwards():
        name = frame.f_code.co_name
        package = (frame.f_globals.get("__name__") or "").partition(".")[0]
        if name == "write":  # The user's own stream class, or `tqdm.write`, only passes text on.
            continue
        if not frames.user_path(frame.f_code.co_filename):
            is_chatter = is_chatter or package in _CHATTERERS
            library = library if package in _PRINTERS else package
            if name == "print_summary":  # Keras's table of a model is no chatter.
                record(text, package)
                return
        else:
            if not is_chatter:
                record(text, library, handle)
            return


def record(text, library=None, handle=None):
    # type: (Any, str | None, int | None) -> None
    if _Budget.left > 0 and not steps.progress.finished:
        _Budget.left -= len(text)
        text = journal.readable(bytes(text) if isinstance(text, (bytearray, memoryview)) else text)
        journal.write(
            "text",
            text=sizes.without_sizes(text),
            library=library,
            handle=handle,
            thread=steps.thread_number(),
            after_memory_reading=sizes.has_just_read_memory(),
        )
