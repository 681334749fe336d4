"""Forbid this process, and all that it starts, to write outside one folder.

The probe redirects the writes that it can see. On Linux, Landlock stops others, such as a shell's
`rm` or a native library's `fopen`, though not `chmod` or `touch`. The warden loads this file by
itself, so it imports no tfhoist.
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
_REMOVE_AND_MAKE_FILES = 1 << 5 | 1 << 8
_NEW_MOUNTS, _NEW_USERS = 1 << 17, 1 << 28
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 1, 1 << 5, 1 << 12, 1 << 14, 1 << 18
_NO_SUID_DEVICES_OR_PROGRAMS = 0b1110
_SHARED_MEMORY = "/dev/shm"


def _call(number: int, *arguments: int | bytes | None) -> int:
    values = [ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *arguments)]
    return int(ctypes.CDLL(None, use_errno=True).syscall(*values))


def landlock_version() -> int:
    return max(_call(_CREATE_RULESET, None, 0, _ASK_VERSION), 0) if sys.platform == "linux" else 0


def is_available() -> bool:
    """The first version forbids every move between folders, which programs need."""
    return landlock_version() >= 2


def _own_mounts() -> bool:
    """Enter a view of the mounts that no other process shares, if the system allows one."""
    libc, user, group = ctypes.CDLL(None), os.geteuid(), os.getegid()
    if libc.unshare(_NEW_MOUNTS):
        if libc.unshare(_NEW_MOUNTS | _NEW_USERS):
            return False
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, line in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(line)
    return not _mount("/", _RECURSIVE | _PRIVATE)


def can_own_mounts() -> bool:
    """Tried in a fork, since a failure halfway would leave this process without a user."""
    if not (child := os.fork()):
        try:
            os._exit(0 if _own_mounts() else 1)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _mount(path: str, flags: int) -> int:
    name = os.fsencode(path)
    return int(ctypes.CDLL(None).mount(name, name, None, ctypes.c_ulong(flags), None))


def _protect_shared_memory(folder: str) -> None:
    """Semaphores are files in /dev/shm, and what Landlock allows there it allows for all files."""
    names = os.listdir(_SHARED_MEMORY) if os.path.isdir(_SHARED_MEMORY) else []
    paths = [os.path.join(_SHARED_MEMORY, name) for name in names if not name.startswith("sem.")]
    paths = [path for path in paths if not os.path.islink(path)]
    if paths and can_own_mounts() and _own_mounts():
        _mount(folder, _BIND)  # It may lie below one of them, and has to stay writable.
        kept_flags = os.statvfs(_SHARED_MEMORY).f_flag & _NO_SUID_DEVICES_OR_PROGRAMS
        for path in paths:
            _mount(path, _BIND | _RECURSIVE)
            _mount(path, _BIND | _REMOUNT | _READ_ONLY | kept_flags)
        os.chdir(os.getcwd())


def confine_to(folder: str, other: str) -> None:
    """Files that exist may be written in `other` too, unless it is empty."""
    _protect_shared_memory(folder)
    in_place = _WRITE_FILE | (_TRUNCATE if landlock_version() >= 3 else 0)
    every = in_place | _REMOVE_AND_MAKE | _REFER
    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", every), 8, 0)
    allowed = {"/dev": in_place, other: in_place, _SHARED_MEMORY: _REMOVE_AND_MAKE_FILES}
    for path, rights in {**allowed, folder: every}.items():
        if os.path.isdir(path):
            rule = struct.pack("=Qi", rights, os.open(path, os.O_RDONLY))
            _call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    if _call(_RESTRICT_SELF, ruleset, 0):
        raise OSError(0, f"Landlock failed: {os.strerror(ctypes.get_errno())}")
