"""Resident memory, and the Python heap's share when it grows on a constant graph."""

import os
import sys

from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

SUSPECT_BYTES_PER_STEP = 32 << 10
HEAP_STEPS = 10

_open = os.open


class _Watch(object):
    baseline = None  # type: tuple[int, int] | None
    heap_since = None  # type: int | None
    tracemalloc = None  # type: Any


_watch = _Watch()


def resident():
    # type: () -> int
    try:
        handle = _open("/proc/self/statm", os.O_RDONLY)
    except OSError:
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak if sys.platform == "darwin" else peak * 1024
    try:
        return int(os.read(handle, 200).split()[1]) * os.sysconf("SC_PAGE_SIZE")
    finally:
        os.close(handle)


def sample(step, is_building):
    # type: (int, bool) -> dict[str, int]
    rss = resident()
    if _watch.tracemalloc:
        heap = _watch.tracemalloc.get_traced_memory()[0]
        if step >= (_watch.heap_since or 0) + HEAP_STEPS:
            _watch.tracemalloc.stop()
            _watch.tracemalloc = None
        return {"rss": rss, "heap": heap}
    if is_building or _watch.baseline is None or step <= 2:
        _watch.baseline = step, rss
    elif _watch.heap_since is None and step >= PLAN["heap_at"] - HEAP_STEPS - 1:
        since, then = _watch.baseline
        if step - since >= 5 and rss - then > SUSPECT_BYTES_PER_STEP * (step - since):
            _watch.heap_since = step
            _watch_heap()
    return {"rss": rss}


def _watch_heap():
    # type: () -> None
    """It slows every allocation, so it is on for a few steps only."""
    if sys.version_info[0] > 2:
        import tracemalloc

        if not tracemalloc.is_tracing():
            tracemalloc.start()
            _watch.tracemalloc = tracemalloc
