"""Why a rewrite is not legal."""

from __future__ import annotations


class Refusal(Exception):
    """A code that programs can rely on, and a sentence that names what is in the way.

    Write the code as a literal: the tests read them all from the source, and cover each one.
    """

    def __init__(self, code: str, sentence: str) -> None:
        super().__init__(sentence)
        self.code = code
