"""Give the user's code a clock that runs alike in both versions. Libraries keep the real one.

A faster version would otherwise print other durations and save at other steps.
"""

import threading
import time

from . import frames, hooks
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

SECONDS_PER_READING = 1 / 64.0


class _Clock(threading.local):
    elapsed = 0.0


_clock = _Clock()


def install():
    # type: () -> None
    for name in ("time", "perf_counter", "monotonic", "process_time", "clock"):
        hooks.wrap(time, name, _read)
    hooks.wrap(time, "sleep", _sleep)


def _read(original):
    # type: (Any) -> Any
    if not frames.called_by_user():
        return original()
    _clock.elapsed += SECONDS_PER_READING
    return PLAN["epoch"] + _clock.elapsed


def _sleep(original, seconds):
    # type: (Any, float) -> None
    if frames.called_by_user():
        _clock.elapsed += seconds
    original(seconds)
