"""Answers questions about a program on demand, where the answers depend on each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

Item = TypeVar("Item")
_Question = tuple[Callable[..., Iterable[Any]], tuple[Hashable, ...]]
# Past this depth a question waits in the queue, so a long chain cannot overflow the stack.
_MAX_DEPTH = 200


class Solver:
    """Answers are sets that only grow. A question is asked again when one that it read grows."""

    def __init__(self, widen: Callable[[frozenset[Any]], frozenset[Any]]) -> None:
        self._widen = widen
        self._answers: dict[_Question, frozenset[Any]] = {}
        self._readers: dict[_Question, dict[_Question, None]] = defaultdict(dict)
        self._asking: list[_Question] = []
        self._stale: dict[_Question, None] = {}
        self._fallbacks: list[tuple[_Question, Any]] = []

    def ask(self, compute: Callable[..., Iterable[Item]], *about: Hashable) -> frozenset[Item]:
        question = (compute, about)
        if question not in self._answers:
            self._answers[question] = frozenset()
            if len(self._asking) < _MAX_DEPTH:
                self._answer(question)
            else:
                self._stale[question] = None
            if not self._asking:
                self._settle()
        if self._asking:
            self._readers[question][self._asking[-1]] = None
        return self._answers[question]

    def unless_empty(self, fallback: object) -> None:
        """The answer to the present question, if nothing else is found in the end."""
        self._fallbacks.append((self._asking[-1], fallback))

    def _answer(self, question: _Question) -> None:
        self._asking.append(question)
        try:
            found = frozenset(question[0](*question[1]))
        finally:
            self._asking.pop()
        self._grow(question, found)

    def _grow(self, question: _Question, found: frozenset[Any]) -> None:
        old = self._answers[question]
        if not found <= old and (new := self._widen(old | found)) != old:
            self._answers[question] = new
            self._stale.update(self._readers.get(question, ()))

    def _settle(self) -> None:
        while self._stale or self._fallbacks:
            if self._stale:
                self._answer(self._stale.popitem()[0])
            else:
                question, fallback = self._fallbacks.pop()
                if not self._answers[question]:
                    self._grow(question, frozenset([fallback]))
