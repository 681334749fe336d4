"""Pick what TensorFlow's print ops wrote out of a run's output, where the probe has marked it."""

from __future__ import annotations

import re

from tfhoist.verify.probe.marks import PRINT_END, PRINT_START

_START, _END = PRINT_START.encode(), PRINT_END.encode()
_MARKED = re.compile(b"%s(.*?)%s" % (_START, _END), re.DOTALL)
_KEPT_BYTES = 256 << 10
_MOST_MARKED_BYTES = 20 << 20


class Output:
    def __init__(self) -> None:
        self._tail, self._unread, self._marked = bytearray(), bytearray(), bytearray()

    def add(self, chunk: bytes) -> None:
        self._tail += chunk
        del self._tail[:-_KEPT_BYTES]
        if len(self._marked) + len(self._unread) > _MOST_MARKED_BYTES:
            return
        self._unread += chunk
        done = 0
        for found in _MARKED.finditer(bytes(self._unread)):
            self._marked += found[1] + b"\n"
            done = found.end()
        # Keep an unfinished message, or else what may be the beginning of a mark.
        opening = self._unread.find(_START, done)
        del self._unread[: opening if opening >= 0 else max(done, len(self._unread) - len(_START))]

    def tail(self) -> str:
        return self._tail.replace(_START, b"").replace(_END, b"").decode(errors="replace")

    def marked(self) -> str:
        return self._marked.decode(errors="replace")
