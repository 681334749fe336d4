"""Run a command, and outlive none of its processes: `warden.py SCRATCH FOLDER OTHER COMMAND...`.

tfhoist holds the other end of standard input, and writes a byte there to end the command. If the
pipe closes without one, tfhoist was killed, and its SCRATCH folder is removed too. Unless FOLDER
is empty, the command is confined to it and to OTHER. This file runs as a script before each run,
so it imports little, and no tfhoist but `confine`.
"""

from __future__ import annotations

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

KILLED_BY_SIGNAL = 128
"""As in a shell, the exit status is this plus the signal's number."""

_SIGNAL_AT_PARENTS_DEATH, _ADOPT_ORPHANS = 1, 36


def _ask_linux(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _children() -> Iterator[int]:
    names = os.listdir("/proc") if sys.platform == "linux" else []
    for name in filter(str.isdigit, names):
        with suppress(OSError), open(f"/proc/{name}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(name)


def _kill_orphans() -> None:
    """A process that left the group becomes this one's child when its parent dies."""
    with suppress(PermissionError):
        while orphans := list(_children()):
            for orphan in orphans:
                os.kill(orphan, signal.SIGKILL)
                os.waitpid(orphan, 0)


def _become(command: list[str], folder: str, other: str) -> None:
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        if folder:
            sys.path.append(os.path.dirname(__file__))
            __import__("confine").confine_to(folder, other)
        _ask_linux(_SIGNAL_AT_PARENTS_DEATH, signal.SIGKILL)
        os.execvp(command[0], command)
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def _supervise(scratch: str, folder: str, other: str, *command: str) -> int:
    _ask_linux(_ADOPT_ORPHANS, 1)
    if not (child := os.fork()):
        _become(list(command), folder, other)
    is_abandoned = threading.Event()

    def await_order() -> None:
        if not os.read(0, 1):
            is_abandoned.set()
        with suppress(ProcessLookupError):  # It may not have its own group yet.
            os.kill(child, signal.SIGKILL)
        _kill_group(child)

    threading.Thread(target=await_order, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: _kill_group(child))
    ended, status = os.wait()
    while ended != child:
        ended, status = os.wait()
    _kill_group(child)
    _kill_orphans()
    if is_abandoned.is_set():
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else KILLED_BY_SIGNAL - code


if __name__ == "__main__":
    os._exit(_supervise(*sys.argv[1:]))
