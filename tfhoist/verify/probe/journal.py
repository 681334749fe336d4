"""The plan that tfhoist gave this run, and the record that goes back to it."""

import json
import os
import threading
import time

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

PLAN = {}  # type: dict[str, Any]

# Taken before `clock` and `writes` replace them.
now = getattr(time, "perf_counter", time.time)
wall_time = time.time
sleep = time.sleep
_open, _write = os.open, os.write
_open_file = open

MAX_KEPT_ARRAY = 16 << 20
MAX_KEPT_IN_ALL = 512 << 20

lock = threading.RLock()


def begin():
    # type: () -> None
    with _open_file(os.environ["TFHOIST_PLAN"]) as plan:
        PLAN.update(json.load(plan))
    # The children of a Python process may run side by side, and those of a shell one by one.
    write("start", is_worker="TFHOIST_PARENT" in os.environ)
    os.environ["TFHOIST_PARENT"] = str(os.getpid())


def native(text):
    # type: (Any) -> str
    """Python 2 reads JSON strings as unicode, and its paths are bytes."""
    return text if isinstance(text, str) else text.encode("utf-8")


def readable(text):
    # type: (Any) -> Any
    return text.decode("utf-8", "replace") if isinstance(text, bytes) else text


class _Files(object):
    """Unbuffered, so that a killed process loses nothing, and new after a fork."""

    pid = None  # type: int | None
    entries = arrays = kept = 0

    def open(self):
        # type: () -> None
        if self.pid != os.getpid():
            self.pid, self.kept = os.getpid(), 0
            name = os.path.join(PLAN["records"], "%017.6f-%d" % (wall_time(), self.pid))
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
            self.entries = _open(name + ".jsonl", flags, 0o600)
            self.arrays = _open(name + ".arrays", flags, 0o600)


_files = _Files()


def write(kind, **fields):
    # type: (str, **Any) -> None
    fields["kind"] = kind
    with lock:
        _files.open()
        _write(_files.entries, (json.dumps(fields) + "\n").encode("ascii"))


def keep(data):
    # type: (bytes) -> int | None
    """Store an array for comparing within a tolerance. Returns where, if there was room."""
    with lock:
        _files.open()
        offset = _files.kept
        if len(data) > MAX_KEPT_ARRAY or offset + len(data) > MAX_KEPT_IN_ALL:
            return None
        _files.kept += _write(_files.arrays, data)
        return offset


def signal(name, content=""):
    # type: (str, str) -> None
    """Leave a small file for tfhoist, or for the command's next process."""
    handle = _open(os.path.join(PLAN["records"], name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    _write(handle, content.encode("ascii"))
    os.close(handle)


def halt():
    # type: () -> None
    """End the whole command. No `except:`, thread or wrapper script may carry it on."""
    signal("halt")
    sleep(10)  # tfhoist kills every process of the run well before this ends.
    os._exit(0)


def refuse(reason):
    # type: (str) -> None
    write("refused", reason=readable(reason))
    halt()
