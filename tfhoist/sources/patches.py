"""A change as a patch that `git apply` and `patch -p1` accept."""

from __future__ import annotations

import io
import os
import re
from pathlib import Path

from tfhoist.sources.source import Change

_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f"\\]')


def unified_diff(change: Change, base: Path) -> bytes:
    import difflib

    name = os.fsencode(_relative(change.before.path, base))
    # To both tools only "\n" ends a line, and a carriage return is part of its text.
    before, after = (io.BytesIO(side.data).readlines() for side in (change.before, change.after))
    lines = difflib.diff_bytes(
        difflib.unified_diff, before, after, _label(b"a/" + name), _label(b"b/" + name)
    )
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in lines
    )


def _relative(path: Path, base: Path) -> str:
    """Neither tool follows a symbolic link, so name the real file."""
    real = path.resolve()
    try:
        return Path(os.path.relpath(real, base.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return real.as_posix()


def _label(name: bytes) -> bytes:
    if _NEEDS_QUOTES.search(name):
        return b'"%s"' % _NEEDS_QUOTES.sub(lambda match: b"\\%03o" % match[0][0], name)
    return name + b"\t" if b" " in name else name
