"""A range of TensorFlow releases, with where it came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tfhoist.catalog.history import LAST_OF_1, LATEST, Version

# Where nothing gives a floor, releases before this one are too rare to be worth a warning.
_OLDEST_IN_USE = (1, 3)


@dataclass(frozen=True)
class Release:
    """The range of releases that the code may run on. An open end is None."""

    oldest: Version | None = None
    newest: Version | None = None
    sources: tuple[str, ...] = ()
    """Phrases such as "requirements.txt". There is none if nothing tells the release."""

    @property
    def major(self) -> int | None:
        if self.newest and self.newest < (2, 0):
            return 1
        return 2 if self.oldest and self.oldest >= (2, 0) else None

    @property
    def target(self) -> Version:
        """What to write for, if no plain code suits the whole range: the newest of it.

        For a range that has both TensorFlow 1 and 2, that is 1.15, where their APIs meet.
        """
        if self.major is None:
            return LAST_OF_1
        return self.newest or max(LATEST, self.oldest or LATEST)

    def all_have(self, first: Version) -> bool:
        """Whether the whole range has something that came in this release."""
        return (self.oldest or min(_OLDEST_IN_USE, self.target)) >= first

    def explained(self, sentence: str) -> str:
        """A reason that rests on the release, with where that came from and how to change it."""
        if not self.sources:
            origin = f"no TensorFlow version was found, so {spelled(self.target)} is assumed"
            return f"{sentence} ({origin}; set `--target-tf`)"
        origin = f"the target is TensorFlow {self}, from {' and '.join(self.sources)}"
        return f"{sentence} ({origin}; `--target-tf` sets another)"

    def caveat(self, needed: Version) -> str | None:
        """What to say beside a patch that needs this release, if the range has older ones."""
        if self.all_have(needed):
            return None
        return self.explained(
            f"The patch is written for TensorFlow {spelled(max(self.target, needed))}, and needs "
            f"{spelled(needed)} or later"
        )

    def narrowed(self, other: Release | None) -> Release:
        """What both allow. Evidence that adds nothing, or contradicts this range, is ignored."""
        if other is None or not self.overlaps(other):
            return self
        oldest = max(filter(None, (self.oldest, other.oldest)), default=None)
        newest = min(filter(None, (self.newest, other.newest)), default=None)
        if (oldest, newest) == (self.oldest, self.newest) and self.sources:
            return self
        if (oldest, newest) == (other.oldest, other.newest):
            return other
        return Release(oldest, newest, tuple(dict.fromkeys(self.sources + other.sources)))

    def overlaps(self, other: Release) -> bool:
        ends = ((self.oldest, other.newest), (other.oldest, self.newest))
        return all(first <= last for first, last in ends if first and last)

    def __str__(self) -> str:
        if self.oldest and self.newest:
            first, last = spelled(self.oldest), spelled(self.newest)
            return first if first == last else f"{first} to {last}"
        if self.oldest:
            return f"{spelled(self.oldest)} or later"
        return f"{spelled(self.newest)} or earlier" if self.newest else "1 or 2"


def spelled(version: Version) -> str:
    return "{}.{}".format(*version)


def either(ranges: Sequence[Release]) -> Release | None:
    """The smallest range that holds them all."""
    if not ranges:
        return None
    firsts = [each.oldest for each in ranges if each.oldest]
    lasts = [each.newest for each in ranges if each.newest]
    return Release(
        min(firsts) if len(firsts) == len(ranges) else None,
        max(lasts) if len(lasts) == len(ranges) else None,
        tuple(dict.fromkeys(source for each in ranges for source in each.sources)),
    )


def joined(ranges: Sequence[Release]) -> Release | None:
    """What all allow. Ranges that contradict each other are alternatives."""
    if not ranges or not all(one.overlaps(other) for one in ranges for other in ranges):
        return either(ranges)
    found = ranges[0]
    for each in ranges:
        found = found.narrowed(each)
    return found
