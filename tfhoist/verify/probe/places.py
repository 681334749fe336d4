"""Count how often the changed places run, and notice code loaded from outside the copy."""

import os
import sys
import threading

from . import frames, journal, steps
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


# A line is passed before its run, and that run may be the one that opens the next step.
_STEPS_TO_FINISH_A_PASS = 2


class _Place(object):
    def __init__(self, number, first, last, wanted, scope):
        # type: (int, int, int, int, str | None) -> None
        self.number, self.first, self.last, self.wanted = number, first, last, wanted
        self.scope = scope
        """The function that holds it, unless a loop in that function does."""
        self.is_known_to_repeat = wanted > 1
        self.steps = []  # type: list[int]
        """The step of each pass."""
        self._by_code = {}  # type: dict[Any, list[tuple[int, int]]]

    @property
    def passes(self):
        # type: () -> int
        return len(self.steps)

    def visit(self, code):
        # type: (Any) -> bool
        """Whether this visit is one more pass. Defining a lambda is no call of it."""
        visits, progress = self._by_code.setdefault(code, []), steps.progress
        # Building one op for each Variable is one pass, unless the model is only being set up.
        if visits and visits[-1][1] == progress.runs and (self.is_known_to_repeat or progress.step):
            return False
        visits.append((progress.step, progress.runs))
        if len(visits) <= self.passes:
            return False
        self.steps = [step for step, _ in visits]
        return True

    def is_in_flight(self):
        # type: () -> bool
        """What a pass built may be run at any time until the next pass is due."""
        if not self.steps:
            return False
        due = self.steps[-1] + (self.steps[-1] - self.steps[0])
        return steps.progress.step < due + _STEPS_TO_FINISH_A_PASS


_places = []  # type: list[_Place]
_by_path = {}  # type: dict[str | None, list[_Place]]
_by_filename = {}  # type: dict[str, list[_Place]]
_awaited = set()  # type: set[_Place]
"""The places, in files that the program has loaded, that have not run often enough."""


def install():
    # type: () -> None
    for number, place in enumerate(PLAN["places"]):
        _places.append(_Place(number, *place[1:]))
        _by_path.setdefault(journal.native(place[0]), []).append(_places[-1])
    if _by_path or PLAN["watched_steps"]:
        threading.settrace(_enter)
        sys.settrace(_enter)
        steps.samplers.append(_stop_watching_when_done)
    steps.reasons_to_go_on.append(lambda: bool(_awaited) or any(p.is_in_flight() for p in _places))
    steps.finishers.append(_take_back_unfinished_passes)
    steps.finishers.append(_report_originals)
    steps.finishers.append(lambda: journal.write("awaited", places=[p.number for p in _awaited]))


def _enter(frame, event, argument):
    # type: (Any, str, Any) -> Any
    filename = frame.f_code.co_filename
    places = _by_filename.get(filename)
    if places is None:
        places = _by_filename[filename] = _by_path.get(frames.user_path(filename), [])
        _awaited.update(place for place in places if place.passes < place.wanted)
    return _line_watcher(places) if places else None


def _line_watcher(places):
    # type: (list[_Place]) -> Any
    visits = {}  # type: dict[_Place, dict[int, int]]

    def watch(frame, event, argument):
        # type: (Any, str, Any) -> Any
        for place in places:
            if place.passes >= place.wanted:
                continue
            if event == "line" and place.first <= frame.f_lineno <= place.last:
                # One pass may report several lines, but each instruction only once.
                seen = visits.setdefault(place, {})
                most = max(seen.values()) if seen else 0
                seen[frame.f_lasti] = seen.get(frame.f_lasti, 0) + 1
                if seen[frame.f_lasti] > most:
                    _count(place, frame)
            elif place in _awaited and _is_left_behind(place, frame, event):
                _awaited.discard(place)
        return watch

    return watch


def _repeats(frame):
    # type: (Any) -> bool
    stack = []
    while frame is not None:
        stack.append(frame)
        frame = frame.f_back
    return steps.progress.step > 0 or frames.is_in_loop(stack)


def _is_left_behind(place, frame, event):
    # type: (_Place, Any, str) -> bool
    """A branch that the program's setup did not take is not worth waiting for."""
    if place.passes or place.scope != frame.f_code.co_name:
        return False
    return (event == "return" or frame.f_lineno > place.last) and not _repeats(frame.f_back)


def _count(place, frame):
    # type: (_Place, Any) -> None
    if not place.visit(frame.f_code):
        return
    if place.wanted == 1 and _repeats(frame):
        place.wanted = 2
    journal.write("passed", place=place.number, count=1, wanted=place.wanted)
    if place.passes >= place.wanted:
        _awaited.discard(place)


def _take_back_unfinished_passes():
    # type: () -> None
    for place in _places if steps.progress.was_stopped else ():
        last = steps.progress.step - _STEPS_TO_FINISH_A_PASS
        unfinished = sum(step > last for step in place.steps)
        if unfinished:
            journal.write("passed", place=place.number, count=-unfinished, wanted=place.wanted)
            _awaited.add(place)


def _stop_watching_when_done():
    # type: () -> dict[str, Any]
    """Watching slows the program, so the other version is watched for as many steps."""
    was_watched = sys.gettrace() is _enter
    is_wanted = any(place.passes < place.wanted for place in _places)
    if was_watched and not is_wanted and steps.progress.step + 1 >= PLAN["watched_steps"]:
        sys.settrace(None)
        for frame in frames.outwards():
            del frame.f_trace  # Before 3.10, a frame that keeps it reports a stale line.
    return {"watched": was_watched}


def _report_originals():
    # type: () -> None
    """A changed file that was loaded from the user's own tree makes both runs the same."""
    originals = set(map(journal.native, PLAN["originals"]))
    for module in list(sys.modules.values()):
        try:
            filename = object.__getattribute__(module, "__dict__").get("__file__")
        except AttributeError:
            continue
        if isinstance(filename, str):
            filename = filename[:-1] if filename.endswith(".pyc") else filename
            if os.path.normpath(filename) in originals:
                journal.write("original", path=journal.readable(filename))
