"""A change as a patch that `git apply` and `patch -p1` accept."""

from __future__ import annotations

import io
import os
import re
from pathlib import Path

from tfhoist.sources.source import Change

_LONG_FILE = 2000
_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f"\\]')


def unified_diff(change: Change, base: Path) -> bytes:
    import difflib

    name = os.fsencode(_relative(change.before.path, base))
    # To both tools only "\n" ends a line, and a carriage return is part of its text.
    before, after = (io.BytesIO(side.data).readlines() for side in (change.before, change.after))
    # The shortcut for long files takes blank lines for junk, and shows unchanged ones as changed.
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=len(after) > _LONG_FILE)
    lines = []
    for hunk in matcher.get_grouped_opcodes():
        old, new = _range(hunk[0][1], hunk[-1][2]), _range(hunk[0][3], hunk[-1][4])
        lines.append(b"@@ -%s +%s @@\n" % (old, new))
        for kind, first, last, new_first, new_last in hunk:
            lines += [(b" " if kind == "equal" else b"-") + line for line in before[first:last]]
            lines += [b"+" + line for line in after[new_first:new_last] if kind != "equal"]
    if lines:
        lines[:0] = b"--- %s\n" % _label(b"a/" + name), b"+++ %s\n" % _label(b"b/" + name)
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in lines
    )


def _range(first: int, last: int) -> bytes:
    count = last - first
    return b"%d" % last if count == 1 else b"%d,%d" % (first + bool(count), count)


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
