"""Give the user's code a clock that runs alike in both versions. Libraries keep the real one.

A faster version would otherwise print other durations and save at other steps.
"""

import datetime
import gc
import threading
import time

from . import frames, hooks, journal
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

SECONDS_PER_READING = 1 / 64.0
# Where each function of `time` takes the moment that it is to show, and whether as a tuple.
_CALENDAR = {
    "localtime": (0, False),
    "gmtime": (0, False),
    "ctime": (0, False),
    "asctime": (0, True),
    "strftime": (1, True),
}


class _Clock(threading.local):
    elapsed = 0.0


_clock = _Clock()
_replaced_methods = []  # type: list[Any]
"""Kept alive, since the interpreter's cache of methods may still point at them."""


def install():
    # type: () -> None
    for name in ("time", "perf_counter", "monotonic", "process_time", "clock"):
        hooks.wrap(time, name, _read)
    hooks.wrap(time, "sleep", _sleep)
    for name in _CALENDAR:
        hooks.wrap(time, name, _show_moment)
    _pin_datetime("now", "fromtimestamp")
    _pin_datetime("utcnow", "utcfromtimestamp")
    hooks.after_import("~training.supervisor", _patch_supervisor)


def _moment():
    # type: () -> Any
    """A second later each time, for a folder that is named after it has to be a new one."""
    _clock.elapsed += 1
    return PLAN["epoch"] + _clock.elapsed


def _show_moment(original, *args):
    # type: (Any, *Any) -> Any
    position, is_tuple = _CALENDAR[original.__name__]
    if len(args) == position and frames.called_by_user():
        args += (time.localtime(_moment()) if is_tuple else _moment(),)
    return original(*args)


def _pin_datetime(name, from_timestamp):
    # type: (str, str) -> None
    """The class is built in, and a subclass in its place would upset pickles and `isinstance`."""
    members = gc.get_referents(vars(datetime.datetime))[0]
    original = members[name]

    def now(cls, *args, **kwargs):
        # type: (Any, *Any, **Any) -> Any
        if frames.called_by_user():
            return getattr(cls, from_timestamp)(_moment(), *args, **kwargs)
        return original.__get__(None, cls)(*args, **kwargs)

    _replaced_methods.append(original)
    members[name] = classmethod(now)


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
    if caller and caller.f_globals.get("__name__") == "logging":
        return PLAN["epoch"] + _clock.elapsed  # How much a library logs must not move the clock.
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
