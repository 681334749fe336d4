"""What counts as a pass of a changed place, and whether another is worth waiting for."""

from . import frames, loops, steps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

# A line is passed before its run, and that run may be the one that opens the next step.
_STEPS_TO_FINISH_A_PASS = 2


class WatchedPlace(object):
    def __init__(self, number, first, last, wanted, scope, counts):
        # type: (int, int, int, int, str | None, str) -> None
        self.number, self.first, self.last, self.wanted = number, first, last, wanted
        self.scope = scope
        """The function that holds it, unless a loop in that function does."""
        self.counts = counts
        self.has_repeated = False
        """Whether it was passed twice by the same calls, so that their loop has come round."""
        self._is_known_to_repeat = wanted > 1
        self._steps = []  # type: list[int]
        self._due = None  # type: int | None
        self._functions = {scope}
        self._by_code = {}  # type: dict[Any, list[tuple[int, int]]]
        self._by_route = {}  # type: dict[Any, list[tuple[int, int]]]

    @property
    def passes(self):
        # type: () -> int
        return len(self._steps)

    def visit(self, frame):
        # type: (Any) -> bool
        """Whether this visit is one more pass. Defining a lambda is no call of it."""
        callers = frames.user_stack(frames.callers(frame))
        self._functions.update([frame.f_code.co_name] + [name for _, _, name in callers])
        same_route = self._add(self._by_route.setdefault((frame.f_code, callers), []))
        self.has_repeated = len(same_route) > 1
        if self.has_repeated or self.passes < 2:
            # What a pass built may be run at any time until the next pass is due.
            self._due = max(self._due or 0, 2 * same_route[-1] - same_route[0])
        same_code = self._add(self._by_code.setdefault(frame.f_code, []))
        if len(same_code) <= self.passes:
            return False
        self._steps = same_code
        return True

    def _add(self, visits):
        # type: (list[tuple[int, int]]) -> list[int]
        """Note a visit among others of its kind, and return the steps of all."""
        progress = steps.progress
        # Building one op for each Variable is one pass, unless the model is only being set up.
        is_same_pass = visits and visits[-1][1] == progress.runs
        if not (is_same_pass and (self._is_known_to_repeat or progress.step)):
            visits.append((progress.step, progress.runs))
        return [step for step, _ in visits]

    def is_in_flight(self):
        # type: () -> bool
        return self._due is not None and steps.progress.step < self._due + _STEPS_TO_FINISH_A_PASS

    def is_expected_again(self):
        # type: () -> bool
        """Whether a running loop calls a function that leads here, and has not come round."""
        return not self.has_repeated and bool(self._functions & loops.called_in_running_loops())

    def unfinished_passes(self):
        # type: () -> int
        return sum(step > steps.progress.step - _STEPS_TO_FINISH_A_PASS for step in self._steps)
