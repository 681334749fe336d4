"""Run a command within limits of time and memory, and leave none of its processes behind."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from tfhoist.errors import TfhoistError
from tfhoist.verify import confine

Ending = Literal["exited", "halted", "time", "memory"]

_POLL_SECONDS = 0.02
_SURVEY_SECONDS = 0.25
_KEPT_BYTES = 256 * 1024


@dataclass(frozen=True)
class Exit:
    ending: Ending
    status: int | None
    output: str
    """The end of all that it printed."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory: int
    writable: Path
    halt: Path
    """The probe makes this file when the command has to end."""


def run_command(
    arguments: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    limits: Limits,
    tick: Callable[[], None],
) -> Exit:
    if confine.is_available():
        launcher = [sys.executable, "-I", "-S", confine.__file__, str(limits.writable)]
        arguments = [*launcher, *arguments]
    try:
        process = subprocess.Popen(
            arguments,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
    except OSError as error:
        raise TfhoistError(f"cannot run {arguments[0]}: {error.strerror}") from None
    family: set[psutil.Process] = set()
    tail = bytearray()
    reader = threading.Thread(target=_drain, args=(process, tail), daemon=True)
    try:
        reader.start()
        ending = _supervise(process, family, limits, tick)
        status = process.returncode
    finally:
        _kill(process, family)
    reader.join(timeout=2)
    return Exit(ending, status, bytes(tail).decode(errors="replace"))


def _drain(process: subprocess.Popen[bytes], tail: bytearray) -> None:
    assert process.stdout
    with process.stdout as output:
        while chunk := output.read(8192):
            tail += chunk
            del tail[:-_KEPT_BYTES]


def _supervise(
    process: subprocess.Popen[bytes],
    family: set[psutil.Process],
    limits: Limits,
    tick: Callable[[], None],
) -> Ending:
    started = surveyed = time.monotonic()
    while not limits.halt.exists():
        if process.poll() is not None:
            return "exited"
        time.sleep(_POLL_SECONDS)
        if time.monotonic() - surveyed > _SURVEY_SECONDS:
            surveyed = time.monotonic()
            tick()
            if surveyed - started > limits.seconds:
                return "time"
            if _survey(process, family) > limits.memory:
                return "memory"
    return "halted"


def _survey(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> int:
    """Their resident memory. `family` remembers them, for one may leave the group later."""
    resident = 0
    if process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family.update([parent, *parent.children(recursive=True)])
    for member in list(family):
        try:
            resident += member.memory_info().rss
        except psutil.Error:
            family.discard(member)
    return resident


def _kill(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    _survey(process, family)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Let a cancelled job and a closed terminal clean up as Ctrl-C does."""

    def unwind(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGTERM, signal.SIGHUP] if is_main else []
    numbers = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
