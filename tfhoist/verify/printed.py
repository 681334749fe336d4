"""Compare what the user's code printed."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator
from itertools import zip_longest

from tfhoist.verify.options import RunOptions

# The probe pins `time.time`, but not the calendar, addresses, or the numbers in ops' names.
_UNSTABLE = re.compile(
    r"(?<![\d.])(?:20\d\d([-_/.]?)[01]\d\1[0-3]\d[-_T ]?)?\d?\d:\d\d:\d\d(?:[.,]\d+)?"
    r"|(?<![\d.])20\d\d([-_.]?)[01]\d\2[0-3]\d[-_T.]?[0-2]\d([-_.]?)[0-5]\d(?:\3[0-5]\d)?(?!\d)"
    r"|(?<= at )0x[0-9a-f]+|_\d+(?=(?:/[\w/]+)?:\d['\"])"
)
# What a fix is meant to change.
_SIZE = re.compile(
    r"(?i)-?\d[\d.,]* ?(?:[kmg]i?b|ops|operations|nodes)\b"
    r"|\b(?:ops|operations|nodes|graph size|memory|mem|rss)"
    r"(?: usage| used| in graph)?[:= ]+-?\d[\d.,]*"
)
_NUMBER = re.compile(r"(-?\d+\.\d*(?:[eE][-+]?\d+)?|-?\d+[eE][-+]?\d+)")
_SHOWN = 100


def steady(text: str) -> str:
    return _SIZE.sub("", _UNSTABLE.sub("", text))


def difference(before: str, after: str, options: RunOptions, noisy: Collection[int]) -> str | None:
    for number, old, new in differing_lines(before, after, options):
        if number not in noisy or old is None or new is None:
            return f"printed line {number}: {_shown(old)} became {_shown(new)}"
    return None


def differing_lines(
    before: str, after: str, options: RunOptions
) -> Iterator[tuple[int, str | None, str | None]]:
    for number, (old, new) in enumerate(zip_longest(before.splitlines(), after.splitlines()), 1):
        if old is None or new is None or not _agree(old, new, options):
            yield number, old, new


def _shown(line: str | None) -> str:
    return "nothing" if line is None else repr(line[:_SHOWN])


def _agree(old: str, new: str, options: RunOptions) -> bool:
    if old == new or steady(old) == steady(new):
        return True
    olds, news = _NUMBER.split(steady(old)), _NUMBER.split(steady(new))
    words = [["".join(piece.split()) for piece in side[::2]] for side in (olds, news)]
    if options.is_exact or words[0] != words[1]:
        return False
    return all(
        math.isclose(float(a), float(b), rel_tol=options.rtol, abs_tol=options.atol + _unit(a, b))
        for a, b in zip(olds[1::2], news[1::2], strict=True)
    )


def _unit(*numbers: str) -> float:
    """Two close values may round to neighbouring last digits."""
    units = []
    for number in numbers:
        digits, _, exponent = number.lower().partition("e")
        units.append(float(f"1.01e{int(exponent or 0) - len(digits.partition('.')[2])}"))
    return min(units)
