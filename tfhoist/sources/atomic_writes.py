"""Write changes so that no failure loses a file or leaves half a fix."""

from __future__ import annotations

import os
import signal
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tfhoist.errors import FileError
from tfhoist.sources.source import Change

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@dataclass
class _Staged:
    change: Change
    target: Path
    """The real file, behind any symbolic links."""
    new: Path
    old: Path | None
    """A copy to go back to. It is made beforehand, since going back must need no free space."""


def write_changes(groups: Sequence[Sequence[Change]]) -> list[FileError]:
    """Write each group whole or not at all, and return the error of each that was not written.

    Call it on the main thread: only there can it hold back a signal until a group is done.
    """
    errors = []
    for group in groups:
        changes = [change for change in group if change.before.data != change.after.data]
        try:
            with _signals_held(), _scratch_files() as scratch:
                _commit([_stage(change, len(changes) > 1, scratch) for change in changes], scratch)
        except FileError as error:
            errors.append(error)
    return errors


def _stage(change: Change, keep_old: bool, scratch: set[Path]) -> _Staged:
    with _blaming(change):
        target = Path(os.path.realpath(change.before.path))
        # The mode is the owner's wish, which holds for root too.
        if not target.stat().st_mode & 0o222 or not os.access(target, os.W_OK):
            raise FileError(change.before.path, "was not written: it is read-only")
        new = _copy_beside(target, change.after.data, "new", scratch)
        old = _copy_beside(target, change.before.data, "old", scratch) if keep_old else None
    return _Staged(change, target, new, old)


def _copy_beside(target: Path, data: bytes, role: str, scratch: set[Path]) -> Path:
    import shutil
    import tempfile

    handle, name = tempfile.mkstemp(f".tfhoist-{role}", f".{target.name[:40]}.", target.parent)
    scratch.add(Path(name))
    with open(handle, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(handle)
    status = target.stat()
    if hasattr(os, "chown"):
        # Anyone may keep a group that they are in; only root may keep another's ownership.
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(name, *owner)
    with suppress(OSError):
        shutil.copystat(target, name)
        # With the old time, Python could take its cached bytecode for current.
        os.utime(name)
    if os.stat(name).st_mode != status.st_mode:
        os.chmod(name, stat.S_IMODE(status.st_mode))
    return Path(name)


def _commit(files: Sequence[_Staged], scratch: set[Path]) -> None:
    targets = set()
    for file in files:
        with _blaming(file.change):
            if file.target in targets or file.target.read_bytes() != file.change.before.data:
                raise FileError(
                    file.change.before.path, "was not written: it has changed since it was read"
                )
        targets.add(file.target)
    for done, file in enumerate(files):
        try:
            with _blaming(file.change):
                os.replace(file.new, file.target)
        except FileError as error:
            notes = [_put_back(other, scratch) for other in files[:done]]
            raise FileError(error.path, error.message + "".join(notes)) from None


def _put_back(file: _Staged, scratch: set[Path]) -> str:
    """Undo one write. If even that fails, keep the copy and say where it is."""
    assert file.old is not None
    try:
        os.replace(file.old, file.target)
    except OSError:
        scratch.remove(file.old)
        return f"; {file.target} holds part of the fix, and its old text is in {file.old.name}"
    return ""


@contextmanager
def _scratch_files() -> Iterator[set[Path]]:
    paths: set[Path] = set()
    try:
        yield paths
    finally:
        for path in paths:
            with suppress(OSError):
                path.unlink()


@contextmanager
def _blaming(change: Change) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise FileError(change.before.path, f"was not written: {cause}") from None


@contextmanager
def _signals_held() -> Iterator[None]:
    received: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)):
            if signal.getsignal(number) is not None:
                handlers[number] = signal.signal(number, lambda got, _: received.append(got))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
