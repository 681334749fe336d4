"""Comments that say no more than that a queue is made, and so go with it."""

from __future__ import annotations

import re

_MAKES_A_QUEUE = re.compile(
    r"#+\s*(make|create|define|build|construct|set up)s? (\w+ ){0,4}\w*queues?\b"
    r"( (for|of|that|to|from|with)( (?!and\b|but\b|not\b)\w+)+)?\.?\s*",
    re.IGNORECASE,
)
_OLD_QUEUE_CODE = re.compile(r"#+\s*([\w., ]+= *)?[\w.]+\(.*\)\s*")


def without_stale(comments: list[str]) -> list[str]:
    """The lines stay together, so one that says anything else keeps them all."""
    is_stale = all(
        _MAKES_A_QUEUE.fullmatch(line)
        or (_OLD_QUEUE_CODE.fullmatch(line) and "queue" in line.lower())
        for line in comments
    )
    return [] if is_stale else comments
