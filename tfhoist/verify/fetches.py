"""Line up the values that two runs fetched, though a fix may add, drop or merge runs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice

from tfhoist.verify.arrays import Mismatch, described, is_identical, mismatch
from tfhoist.verify.options import RunOptions
from tfhoist.verify.record import RecordedValue, Stack

Lines = Collection[tuple[str, int]]
"""The changed lines of one version, with their paths."""

_MOST_ATTEMPTS = 64


@dataclass
class Alignment:
    compared: int = 0
    inexact: int = 0
    """How many of them agree only within the tolerance."""
    first: tuple[RecordedValue, Mismatch] | None = None
    """The first that differs."""
    extra: tuple[str, RecordedValue] | None = None
    """The first value that the other version never reached, and the version that has it."""
    skipped: list[tuple[str, Stack]] = field(default_factory=list)

    @property
    def holds(self) -> bool:
        return self.first is None and self.extra is None


def align(
    before: Sequence[RecordedValue],
    after: Sequence[RecordedValue],
    changed: tuple[Lines, Lines],
    options: RunOptions,
) -> Alignment:
    """Values are compared in order. Only a run on a changed line may be one version's alone.

    Runs are left out on one side only: with one left out on each, a value has changed.
    """
    plain = _in_order(before, after, options)
    if plain.holds:
        return plain
    sides = {"original": (before, changed[0]), "new version": (after, changed[1])}
    for name, (values, lines) in sides.items():
        surplus = len(values) - len(after if values is before else before)
        for sites, kept in _without_runs(values, lines) if surplus > 0 else ():
            olds, news = (kept, after) if values is before else (before, kept)
            attempt = _in_order(olds, news, options)
            if attempt.holds and attempt.compared:
                attempt.skipped = [(name, site) for site in sites]
                return attempt
    return plain


def _without_runs(
    values: Sequence[RecordedValue], lines: Lines
) -> Iterator[tuple[Sequence[Stack], list[RecordedValue]]]:
    stacks = dict.fromkeys(value.stack for value in values)
    sites = [s for s in stacks if any((frame.path, frame.line) in lines for frame in s)]
    sizes = sorted(range(1, len(sites) + 1), key=lambda size: (size > 1, -size))
    subsets = (subset for size in sizes for subset in combinations(sites, size))
    for subset in islice(subsets, _MOST_ATTEMPTS):
        rest = [value for value in values if value.stack not in subset]
        firsts = _firsts_of_constants(values, subset)
        if firsts is not None:
            # A run that always gave the same may have moved before its loop.
            yield (), firsts + rest
            kept = {id(value) for value in firsts}
            yield (), [v for v in values if v.stack not in subset or id(v) in kept]
        yield subset, rest


def _firsts_of_constants(
    values: Sequence[RecordedValue], sites: Sequence[Stack]
) -> list[RecordedValue] | None:
    firsts: dict[tuple[Stack, int], RecordedValue] = {}
    for value in (value for value in values if value.stack in sites):
        if not is_identical(firsts.setdefault((value.stack, value.slot), value), value):
            return None
    return list(firsts.values())


def _in_order(
    before: Sequence[RecordedValue], after: Sequence[RecordedValue], options: RunOptions
) -> Alignment:
    result = Alignment()
    olds, news = iter(before), iter(after)
    old, new = next(olds, None), next(news, None)
    while old or new:
        # What an assignment returns is compared only with another's; its effect shows later.
        if old and old.assigns and not (new and new.assigns == old.assigns):
            old = next(olds, None)
        elif new and new.assigns and not (old and old.assigns):
            new = next(news, None)
        elif old and new:
            if difference := mismatch(old, new, options.rtol, options.atol):
                result.first = old, difference
                break
            result.compared += 1
            result.inexact += not is_identical(old, new)
            old, new = next(olds, None), next(news, None)
        else:
            result.extra = ("original", old) if old else ("new version", new) if new else None
            break
    return result


def where(value: RecordedValue) -> str:
    name = f"`{value.name}`" if value.name else described(value)
    place = f" ({value.stack[0].path}:{value.stack[0].line})" if value.stack else ""
    return f"step {value.step}, {name}{place}"
