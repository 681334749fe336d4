"""Forbid writes outside one folder, then execute a command: `confine.py FOLDER COMMAND...`.

The probe redirects the writes that it can see. On Linux, Landlock stops the rest, such as a
shell's `rm` or a native library's `fopen`. This file runs as a script and imports no tfhoist.
"""

from __future__ import annotations

import ctypes
import os
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_WRITE_FILE, _REMOVE_AND_MAKE, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14


def _call(number: int, *arguments: int | bytes | None) -> int:
    values = [ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *arguments)]
    return int(ctypes.CDLL(None, use_errno=True).syscall(*values))


def landlock_version() -> int:
    return max(_call(_CREATE_RULESET, None, 0, _ASK_VERSION), 0) if sys.platform == "linux" else 0


def is_available() -> bool:
    """The first version forbids every move between folders, which programs need."""
    return landlock_version() >= 2


def _confine(folder: str) -> None:
    in_place = _WRITE_FILE | (_TRUNCATE if landlock_version() >= 3 else 0)
    every = in_place | _REMOVE_AND_MAKE | _REFER
    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", every), 8, 0)
    for path, rights in {folder: every, "/dev/shm": every, "/dev": in_place}.items():
        if os.path.isdir(path):
            rule = struct.pack("=Qi", rights, os.open(path, os.O_RDONLY))
            _call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    if _call(_RESTRICT_SELF, ruleset, 0):
        sys.exit(f"cannot confine the run: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    _confine(sys.argv[1])
    try:
        os.execvp(sys.argv[2], sys.argv[2:])
    except OSError as error:
        sys.exit(f"cannot run {sys.argv[2]}: {error.strerror}")
