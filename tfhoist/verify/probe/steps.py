"""Divide the run into steps, measure each, and stop the program after the last.

A new step begins when the program comes back to a run that it has made in the current one.
So a step is one pass of the innermost loop, however many runs the pass makes.
"""

import contextlib
import itertools
import os
import sys
import threading

from . import frames, journal, memory
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

# Each part of the probe adds its own.
before_each_run = []  # type: list[Any]
samplers = []  # type: list[Any]
reasons_to_go_on = []  # type: list[Any]
reasons_for_patience = []  # type: list[Any]
finishers = []  # type: list[Any]

_MAIN_THREAD = threading.current_thread()


class _Progress(object):
    step = 0
    """The steps that this process has completed."""
    earlier = 0
    """Those of the command's earlier processes."""
    runs = 0
    ops = 0
    session = None  # type: int | None
    """The number of the session that runs now, or ran last."""
    last_thread = turns = 0
    """`turns` counts how often a run came from another thread than the one before."""
    began = None  # type: float | None
    patient_since = None  # type: float | None
    overhead = 0.0
    finished = False
    was_stopped = False


class _Thread(threading.local):
    in_probe = False
    number = None  # type: int | None


progress = _Progress()
thread = _Thread()
_thread_numbers = itertools.count(1)
_seen = set()  # type: set[Any]


def begin():
    # type: () -> None
    try:
        with open(os.path.join(PLAN["records"], "steps")) as counted:
            progress.earlier = int(counted.read())
    except (IOError, ValueError):
        progress.earlier = 0


@contextlib.contextmanager
def unobserved():
    # type: () -> Any
    """The probe's own work: its runs, ops and time are not the program's."""
    was_in_probe, thread.in_probe = thread.in_probe, True
    started = journal.now()
    try:
        yield
    finally:
        thread.in_probe = was_in_probe
        if not was_in_probe:
            progress.overhead += journal.now() - started


def is_the_programs(stack):
    # type: (list[Any]) -> bool
    """A library's own threads, such as queue runners, keep no time with the program."""
    return threading.current_thread() is _MAIN_THREAD or bool(frames.user_stack(stack))


def thread_number():
    # type: () -> int
    """0 for the main thread, and -1 for all of TensorFlow's own."""
    if thread.number is None:
        current = threading.current_thread()
        is_native = type(current).__name__ == "_DummyThread"
        thread.number = 0 if current is _MAIN_THREAD else -1 if is_native else next(_thread_numbers)
    return thread.number


def arrive(stack, detail=None):
    # type: (list[Any], Any) -> int
    """Call this before a run. Returns its site, unless the program has to stop here."""
    key = hash((frames.position(stack), detail))
    for listener in before_each_run:
        listener()
    with journal.lock:
        progress.turns += thread_number() != progress.last_thread
        progress.last_thread = thread_number()
        if key in _seen:
            _seen.clear()
            _end_step()
            if _is_time_to_stop():
                finish(stopped=True)
                journal.halt()
        elif progress.began is None:
            progress.began, progress.overhead = journal.now(), 0.0
        _seen.add(key)
        progress.runs += 1
    return frames.site(stack)


def record(site, values):
    # type: (int, list[Any]) -> None
    journal.write("run", site=site, values=values, thread=thread_number())


def _end_step(whole=True):
    # type: (bool) -> None
    seconds = journal.now() - (progress.began or 0.0) - progress.overhead
    sample = {"seconds": max(seconds, 0.0), "whole": whole}  # type: dict[str, Any]
    with unobserved():
        for sampler in samplers:
            sample.update(sampler())
        sample.update(memory.sample(progress.step, is_building=bool(sample["built"])))
        journal.write("step", **sample)
    progress.step += 1
    progress.began, progress.overhead = journal.now(), 0.0


def _is_time_to_stop():
    # type: () -> bool
    done = progress.earlier + progress.step
    if done < PLAN["steps"]:
        return False
    if journal.wall_time() > PLAN["wait_until"]:
        return True
    if done < PLAN["most_steps"] and any(reason() for reason in reasons_to_go_on):
        return False
    return not _is_patient(done)


def _is_patient(done):
    # type: (int) -> bool
    """What may never happen is waited for only briefly."""
    progress.patient_since = progress.patient_since or journal.now()
    has_time = journal.now() - progress.patient_since < PLAN["patient_seconds"]
    if done >= PLAN["patient_steps"] or not has_time:
        return False
    # Threads that take turns are in the same state in two runs only once they have ended.
    if progress.turns > 1 and PLAN["leads"]:
        return True
    return any(reason() for reason in reasons_for_patience)


def finish(stopped=False):
    # type: (bool) -> None
    if progress.finished:
        return
    progress.finished, progress.was_stopped = True, stopped
    sys.settrace(None)
    if progress.began is not None:
        if not stopped:
            _end_step(whole=False)
        journal.signal("steps", str(progress.earlier + progress.step))
    with unobserved():
        for finisher in finishers:
            finisher()
    journal.write("end", stopped=stopped, takes_turns=progress.turns > 1)
