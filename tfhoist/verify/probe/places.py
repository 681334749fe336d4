"""Watch the changed places, keep the run going for them, and notice code from outside the copy."""

import os
import sys
import threading

from . import autograph, frames, functions, journal, loops, passes, steps, variety
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_places = []  # type: list[passes.WatchedPlace]
_by_path = {}  # type: dict[str | None, list[passes.WatchedPlace]]
_by_filename = {}  # type: dict[str, list[passes.WatchedPlace]]
_unwatched_files = set()  # type: set[str]
_awaited = set()  # type: set[passes.WatchedPlace]
"""The places, in files that the program has loaded, that have not run often enough."""


def install():
    # type: () -> None
    steps.reasons_to_go_on.append(_is_waiting)
    functions.after_each_call.append(_pass_traced_places)
    steps.finishers.append(_take_back_unfinished_passes)
    steps.finishers.append(_report_originals)
    steps.finishers.append(lambda: journal.write("awaited", places=[p.number for p in _awaited]))


def begin():
    # type: () -> None
    for number, place in enumerate(PLAN["places"]):
        _places.append(passes.WatchedPlace(number, *place[1:]))
        _by_path.setdefault(journal.native(place[0]), []).append(_places[-1])
    if _by_path or PLAN["watched_steps"] or PLAN["changed_lines"]:
        threading.settrace(_enter)
        sys.settrace(_enter)
        steps.samplers.append(_stop_watching_when_done)


def _is_waiting():
    # type: () -> bool
    if _awaited or any(place.is_in_flight() for place in _places):
        return True
    return sys.gettrace() is _enter and any(place.is_expected_again() for place in _places)


def _enter(frame, event, argument):
    # type: (Any, str, Any) -> Any
    filename = frame.f_code.co_filename
    if filename in autograph.origins:
        return _watch_translation
    if filename in _unwatched_files:  # This runs at each call in the process, so be quick.
        return None
    places = _by_filename.get(filename)
    if places is None:
        places = _by_filename[filename] = _by_path.get(frames.user_path(filename), [])
        _awaited.update(place for place in places if place.passes < place.wanted)
    if places or variety.has_lines_in(filename):
        return _Watcher(places, filename).watch
    _unwatched_files.add(filename)
    return None


def _watch_translation(frame, event, argument):
    # type: (Any, str, Any) -> Any
    path, line = autograph.origins[frame.f_code.co_filename].get(frame.f_lineno, (None, 0))
    for place in _by_path.get(path, ()):
        if event == "line" and place.first <= line <= place.last and not _note_in_trace(place):
            _pass_on_behalf(place)
    return _watch_translation


def _note_in_trace(place):
    # type: (passes.WatchedPlace) -> bool
    """A line that is traced into a function runs at each call of it. False outside such a call."""
    function = functions.calls.function
    if function is not None:
        vars(function).setdefault("_tfhoist_places", set()).add(place.number)
    return function is not None


def _pass_traced_places(function):
    # type: (Any) -> None
    for number in vars(function).get("_tfhoist_places", ()):
        if not _places[number].has_repeated:
            _pass_on_behalf(_places[number])


def _pass_on_behalf(place):
    # type: (passes.WatchedPlace) -> None
    """Count a pass of lines that have no frame of their own, by the user's nearest."""
    frame = frames.nearest_of_user()
    if frame is not None:
        _count(place, frame, steps.progress.step > 0 or loops.is_in_loop(frames.outwards()))


def _count(place, frame, is_called_repeatedly):
    # type: (passes.WatchedPlace, Any, bool) -> None
    if place.visit(frame):
        if place.wanted == 1 and (place.scope is None or is_called_repeatedly):
            place.wanted = 2
        journal.write("passed", place=place.number, count=1, wanted=place.wanted)
    if place.passes >= place.wanted:
        _awaited.discard(place)


class _Watcher(object):
    """Follows one frame from line to line."""

    def __init__(self, places, filename):
        # type: (list[passes.WatchedPlace], str) -> None
        self._follower = variety.Follower(filename)
        self._places = places
        self._was_stepping = steps.progress.step > 0
        self._instructions = {}  # type: dict[passes.WatchedPlace, dict[int, int]]
        self._inside = {}  # type: dict[passes.WatchedPlace, int]
        """The places that count once they are left, and TensorFlow's activity on entering them."""

    def watch(self, frame, event, argument):
        # type: (Any, str, Any) -> Any
        self._follower.follow(frame, event)
        for place in self._places:
            if place.has_repeated:
                continue
            is_on_it = place.first <= frame.f_lineno <= place.last
            if event == "line" and is_on_it:
                self._arrive(place, frame)
            elif event != "exception" and place in self._inside:
                self._leave(place, frame)
            elif place in _awaited and self._is_left_behind(place, frame, event):
                _awaited.discard(place)
        return self.watch

    def _arrive(self, place, frame):
        # type: (passes.WatchedPlace, Any) -> None
        if place.counts == "end":
            self._inside[place] = _activity()
            return
        # One pass may report several lines, but each instruction only once.
        seen = self._instructions.setdefault(place, {})
        most = max(seen.values()) if seen else 0
        seen[frame.f_lasti] = seen.get(frame.f_lasti, 0) + 1
        if seen[frame.f_lasti] <= most:
            return
        if place.counts == "start":
            self._count(place, frame)
            return
        if place in self._inside:
            self._leave(place, frame)
        self._inside[place] = _activity()

    def _leave(self, place, frame):
        # type: (passes.WatchedPlace, Any) -> None
        if self._inside.pop(place) != _activity() or place.counts == "end":
            self._count(place, frame)

    def _count(self, place, frame):
        # type: (passes.WatchedPlace, Any) -> None
        if not _note_in_trace(place):
            _count(place, frame, self._is_called_repeatedly(frame))

    def _is_called_repeatedly(self, frame):
        # type: (Any) -> bool
        """A library's loop, which calls a hook or a callback, shows only by the steps."""
        return self._was_stepping or loops.is_in_loop(frames.callers(frame))

    def _is_left_behind(self, place, frame, event):
        # type: (passes.WatchedPlace, Any, str) -> bool
        """A branch that the program's setup did not take is not worth waiting for."""
        if place.passes or place.scope != frame.f_code.co_name:
            return False
        is_over = event == "return" or frame.f_lineno > place.last
        return is_over and not self._is_called_repeatedly(frame)


def _activity():
    # type: () -> int
    return steps.progress.runs + steps.progress.ops


def _take_back_unfinished_passes():
    # type: () -> None
    for place in _places if steps.progress.was_stopped else ():
        unfinished = place.unfinished_passes()
        if unfinished:
            journal.write("passed", place=place.number, count=-unfinished, wanted=place.wanted)
        if unfinished and place.passes - unfinished < place.wanted:
            _awaited.add(place)


def _stop_watching_when_done():
    # type: () -> dict[str, Any]
    """Watching slows the program, so the other version is watched for as many steps."""
    was_watched = sys.gettrace() is _enter
    is_due = was_watched and steps.progress.step + 1 >= PLAN["watched_steps"]
    is_done = is_due and not any(p.passes < p.wanted or p.is_expected_again() for p in _places)
    if is_done and not variety.is_waiting():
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
