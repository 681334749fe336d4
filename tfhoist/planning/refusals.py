"""Why a rewrite is not legal."""

from __future__ import annotations

import os


class Refusal(Exception):
    """A code that programs can rely on, and a sentence that names what is in the way.

    Write the code as a literal: the tests read them all from the source, and cover each one.
    """

    def __init__(self, code: str, sentence: str) -> None:
        super().__init__(sentence)
        self.code = code


def internal_error(task: str, error: Exception) -> Refusal:
    """The finding holds without its fix, and so do the others."""
    if os.environ.get("TFHOIST_DEBUG"):
        raise error
    return Refusal("internal-error", f"tfhoist failed to {task} ({error!r}). Please report this")
