"""Give the user's code a clock that runs alike in both versions. Libraries keep the real one.

A faster version would otherwise print other durations and save at other steps.
"""

import threading
import time

from . import frames, hooks, journal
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
    hooks.after_import("~training.supervisor", _patch_supervisor)


def _patch_supervisor(module):
    # type: (Any) -> None
    hooks.wrap(module.Supervisor, "start_standard_services", _start_no_services)


def _start_no_services(original, supervisor, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> list[Any]
    """Their threads save, and take a batch for a summary, at whatever step a timer finds."""
    if supervisor._logdir:
        journal.write("note", text="Not run: the Supervisor's timed checkpoints and summaries.")
    return []


def _read(original):
    # type: (Any) -> Any
    # A monitored session's hooks save and log by the clock, on the user's behalf.
    caller = next(frames.outwards(), None)
    is_hook = caller and "basic_session_run_hooks" in caller.f_code.co_filename
    if not (is_hook or frames.called_by_user()):
        return original()
    _clock.elapsed += SECONDS_PER_READING
    return PLAN["epoch"] + _clock.elapsed


def _sleep(original, seconds):
    # type: (Any, float) -> None
    if frames.called_by_user():
        _clock.elapsed += seconds
    original(seconds)
