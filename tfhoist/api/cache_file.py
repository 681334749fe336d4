"""What is remembered about one project between runs: a table of JSON values, in one file.

A key is a digest of all that its value rests on, so a value is right or it is never asked for.
The file is replaced whole, and opens with a checksum. Of two runs at once the later one wins, and
whatever goes wrong here only costs time.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import tfhoist

MAX_FOLDER_BYTES = 64 * 2**20
MAX_FILES = 200
MAX_UNUSED_BYTES = 2 * 2**20
"""Of one file, for the values that the last run did not ask for."""

_OWN_NAME = re.compile(r"[0-9a-f]{64}\.(cache|\w+\.partial)")
_IMPORTED_AT = time.time()
_PACKAGE = os.path.dirname(tfhoist.__file__)


def digest_of(*parts: object) -> str:
    """The parts must be plain values, whose `repr` is the same in every process."""
    return sha256(ascii(parts).encode()).hexdigest()


class CacheFile:
    def __init__(self, root: Path, is_wanted: bool) -> None:
        self._path = _path_for(root) if is_wanted else None
        self._earlier = _read(self._path) if self._path else {}
        self._used: dict[str, Any] = {}
        self._has_news = False

    @property
    def is_on(self) -> bool:
        return self._path is not None

    def get(self, key: str) -> Any:
        if key in self._earlier:
            self._used[key] = self._earlier.pop(key)
        return self._used.get(key)

    def put(self, key: str, value: object) -> None:
        self._used[key] = value
        self._has_news = True

    def save(self) -> None:
        if self._path is None:
            return
        with suppress(OSError):
            if not self._has_news:
                # The files that were used last are the last to go.
                os.utime(self._path)
            elif (code := _own_code()) and code.files == _own_files():
                _write(self._path, self._kept())
                _prune(self._path.parent)

    def _kept(self) -> dict[str, Any]:
        kept, room = dict(self._used), MAX_UNUSED_BYTES
        for key, value in self._earlier.items():
            room -= len(key) + len(json.dumps(value))
            if room < 0:
                break
            kept.setdefault(key, value)
        return kept


def _path_for(root: Path) -> Path | None:
    if os.environ.get("TFHOIST_NO_CACHE", "") not in ("", "0"):
        return None
    from platformdirs import user_cache_dir

    try:
        folder = os.environ.get("TFHOIST_CACHE_DIR") or user_cache_dir("tfhoist", appauthor=False)
        code = _own_code()
    except (OSError, RuntimeError):
        return None
    # A relative path, such as a `~` that stands for nothing, would lead into the project.
    if code is None or not os.path.isabs(folder):
        return None
    return Path(folder, f"{digest_of(code.digest, str(root))}.cache")


class _OwnCode(NamedTuple):
    digest: str
    files: dict[str, int]


@cache
def _own_code() -> _OwnCode | None:
    """None if it has been changed under this process, which may then run a mixture."""
    import packaging

    files, now = _own_files(), time.time()
    # Inside an archive there are no files to tell one release from another.
    if not files or any(_IMPORTED_AT < changed / 1e9 <= now for changed in files.values()):
        return None
    whole = sha256(f"{sys.version} {packaging.__version__}".encode())
    for path in sorted(files):
        with open(path, "rb", buffering=0) as file:
            data = file.read()
        whole.update(os.fsencode(f"{path[len(_PACKAGE) :]} {len(data)} ") + data)
    return _OwnCode(whole.hexdigest(), files)


def _own_files() -> dict[str, int]:
    """When each of tfhoist's files was last changed."""
    files, folders = {}, [_PACKAGE] if os.path.isdir(_PACKAGE) else []
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    status = entry.stat()
                    # On Windows, `st_ctime` is when the file was made.
                    files[entry.path] = max(status.st_ctime_ns, status.st_mtime_ns)
                elif entry.name != "__pycache__":
                    folders.append(entry.path)
    return files


def _checksum(path: Path, body: bytes) -> bytes:
    return sha256(path.name.encode() + body).hexdigest().encode()


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MAX_FOLDER_BYTES:
            checksum, _, body = path.read_bytes().partition(b"\n")
            if checksum == _checksum(path, body):
                return dict(json.loads(body))
    return {}


def _write(path: Path, table: dict[str, Any]) -> None:
    import tempfile

    body = json.dumps(table, separators=(",", ":")).encode()
    if len(body) > MAX_FOLDER_BYTES // 2:
        return
    # Findings quote the user's code, so nobody else may read them.
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, partial = tempfile.mkstemp(".partial", f"{path.stem}.", path.parent)
    try:
        with open(handle, "wb") as file:
            file.write(_checksum(path, body) + b"\n" + body)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _prune(folder: Path) -> None:
    """The folder may be one that the user chose, so only files with our names are deleted."""
    files = []
    for name in filter(_OWN_NAME.fullmatch, os.listdir(folder)):
        with suppress(OSError):
            status = (folder / name).stat()
            files.append((status.st_mtime_ns, status.st_size, name))
    total = 0
    for count, (_, size, name) in enumerate(sorted(files, reverse=True), 1):
        total += size
        if count > MAX_FILES or total > MAX_FOLDER_BYTES:
            with suppress(OSError):
                (folder / name).unlink()
