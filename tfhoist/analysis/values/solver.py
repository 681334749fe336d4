"""Answers questions about a program on demand, where the answers depend on each other."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from tfhoist.analysis import limits

Item = TypeVar("Item")
_Wording = tuple[Callable[..., Iterable[Any]], tuple[Hashable, ...]]
_NOTHING: frozenset[Any] = frozenset()


class _Question:
    __slots__ = ("answer", "readers", "wording")

    def __init__(self, wording: _Wording) -> None:
        self.wording = wording
        self.answer = _NOTHING
        # None once the answer is final.
        self.readers: dict[_Question, None] | None = {}


class Solver:
    """Answers are sets that only grow. A question is asked again when one that it read grows."""

    def __init__(self, widen: Callable[[frozenset[Any]], frozenset[Any]]) -> None:
        self._widen = widen
        self._questions: dict[_Wording, _Question] = {}
        self._open: list[_Question] = []
        self._asking: list[_Question] = []
        self._stale: dict[_Question, None] = {}
        self._fallbacks: list[tuple[_Question, Any]] = []
        self.open_reads = 0
        """What was worked out while this stood still rests on final answers, and can be kept."""

    def ask(self, compute: Callable[..., Iterable[Item]], *about: Hashable) -> frozenset[Item]:
        wording = (compute, about)
        question = self._questions.get(wording)
        if question is None:
            question = self._questions[wording] = _Question(wording)
            self._open.append(question)
            if len(self._asking) < limits.NESTED_QUESTIONS:
                self._answer(question)
            else:
                self._stale[question] = None
            if not self._asking:
                self._settle()
        if question.readers is not None and self._asking:
            question.readers[self._asking[-1]] = None
            self.open_reads += 1
        return question.answer

    def unless_empty(self, fallback: object) -> None:
        """The answer to the present question, if nothing else is found in the end."""
        self._fallbacks.append((self._asking[-1], fallback))

    def _answer(self, question: _Question) -> None:
        compute, about = question.wording
        self._asking.append(question)
        try:
            found = frozenset(compute(*about))
        finally:
            self._asking.pop()
        self._grow(question, found)

    def _grow(self, question: _Question, found: frozenset[Any]) -> None:
        old = question.answer
        if not found <= old and (new := self._widen(old | found if old else found)) != old:
            question.answer = new
            self._stale.update(question.readers or ())

    def _settle(self) -> None:
        while self._stale or self._fallbacks:
            if self._stale:
                self._answer(self._stale.popitem()[0])
            else:
                question, fallback = self._fallbacks.pop()
                if not question.answer:
                    self._grow(question, frozenset([fallback]))
        for question in self._open:
            question.readers = None
        self._open.clear()
