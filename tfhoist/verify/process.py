"""Run a command within limits of time and memory, and leave none of its processes behind."""

from __future__ import annotations

import itertools
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil

from tfhoist.errors import TfhoistError
from tfhoist.verify import confine, warden
from tfhoist.verify.marked_output import Output

Ending = Literal["exited", "halted", "time", "memory"]

_POLL_SECONDS = 0.02
_SURVEY_SECONDS = 0.25
# Listing the family reads all of /proc, so it is done only at some surveys.
_SURVEYS_PER_LISTING = 4
_SECONDS_TO_END = 5


@dataclass(frozen=True)
class Exit:
    ending: Ending
    status: int | None
    output: str
    """The end of all that it printed."""
    of_print_ops: str = ""


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory: int
    has_devices: bool
    scratch: Path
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
    writable = str(limits.writable) if confine.is_available() else ""
    # NVIDIA's driver names its threads by writing under /proc.
    folders = [str(limits.scratch), writable, "/proc" if limits.has_devices else ""]
    try:
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", warden.__file__, *folders, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
    except OSError as error:
        raise TfhoistError(f"cannot run {arguments[0]}: {error.strerror}") from None
    family: set[psutil.Process] = set()
    output = Output()
    reader = threading.Thread(target=_drain, args=(process, output), daemon=True)
    try:
        reader.start()
        ending = _supervise(process, family, limits, tick)
        status = process.returncode
    finally:
        _kill(process, family)
    reader.join(timeout=2)
    return Exit(ending, status, output.tail(), output.marked())


def _drain(process: subprocess.Popen[bytes], output: Output) -> None:
    assert process.stdout
    with process.stdout as pipe:
        while chunk := pipe.read(1 << 16):
            output.add(chunk)


def _supervise(
    process: subprocess.Popen[bytes],
    family: set[psutil.Process],
    limits: Limits,
    tick: Callable[[], None],
) -> Ending:
    started = surveyed = time.monotonic()
    surveys = itertools.count()
    while not limits.halt.exists():
        if process.poll() is not None:
            return "exited"
        time.sleep(_POLL_SECONDS)
        if time.monotonic() - surveyed > _SURVEY_SECONDS:
            surveyed = time.monotonic()
            tick()
            if surveyed - started > limits.seconds:
                return "time"
            if next(surveys) % _SURVEYS_PER_LISTING == 0:
                _survey(process, family)
            if _uses_more(family, limits.memory):
                return "memory"
    return "halted"


def _survey(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    """`family` remembers them, for only on Linux does the warden find one that leaves."""
    family -= {member for member in family if not member.is_running()}
    if process.poll() is None:
        with suppress(psutil.Error):
            family.update(psutil.Process(process.pid).children(recursive=True))


def _uses_more(family: set[psutil.Process], limit: int) -> bool:
    """Pages that forks share count once. Finding those is slow, so it waits until it matters."""
    if sum(sample.rss for sample in _samples(family, psutil.Process.memory_info)) <= limit:
        return False
    samples = _samples(family, psutil.Process.memory_full_info)
    if all(hasattr(sample, "pss") for sample in samples):
        return bool(sum(sample.pss for sample in samples) > limit)
    shared = max(sample.rss - sample.uss for sample in samples)
    return bool(sum(sample.uss for sample in samples) + shared > limit)


def _samples(family: set[psutil.Process], read: Callable[[psutil.Process], Any]) -> list[Any]:
    samples = []
    for member in family:
        with suppress(psutil.Error):
            samples.append(read(member))
    return samples


def _kill(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    _survey(process, family)
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin as orders:
        orders.write(b"!")
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_END)
    process.kill()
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
