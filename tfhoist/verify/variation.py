"""A rerun with Grappler off, or with other seeds, may hide that a value has stopped changing.

So once such a rerun has agreed, look at the first runs again, fetch by fetch:

    original     0.31  0.77  0.02  0.58  0.93  0.46
    new version  0.12  0.65  0.12  0.65  0.12  0.65     repeats every 2 values
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from tfhoist.verify.arrays import is_float
from tfhoist.verify.fetches import where
from tfhoist.verify.record import Record, RecordedValue

_LEAST_CREDIBLE_CHANCE = 1e-4
# Far above the truth, so that one repeat alone is never enough.
_CHANCE_FOR_FLOATS = 1e-3


def difference(
    before: Record, after: Record, pairs: Iterable[tuple[RecordedValue, RecordedValue]]
) -> str | None:
    """`pairs`, from the rerun, say which fetch of one version stands for which of the other."""
    olds, news = _by_channel(before), _by_channel(after)
    for old_channel, new_channel in dict.fromkeys((a.channel, b.channel) for a, b in pairs):
        old, new = olds[old_channel], news[new_channel]
        if len(old) == len(new) and (period := _lost_variation(old, new)):
            how = "stays the same" if period == 1 else f"repeats every {period} values"
            return f"{where(old[period])}: it varies in the original, and now {how}"
    return None


def _by_channel(record: Record) -> dict[object, list[RecordedValue]]:
    channels: dict[object, list[RecordedValue]] = defaultdict(list)
    for value in record.values:
        channels[value.channel].append(value)
    return channels


def _lost_variation(old: Sequence[RecordedValue], new: Sequence[RecordedValue]) -> int | None:
    """The period of the new values, if the old have none such and chance cannot explain it."""
    before, after = ([value.digest for value in side] for side in (old, new))
    period = _shortest_period(after)
    if period >= len(after) or before[period:] == before[:-period]:
        return None
    repeats = len(after) - period
    return period if _chance_of_a_repeat(old) ** repeats < _LEAST_CREDIBLE_CHANCE else None


def _shortest_period(items: Sequence[str]) -> int:
    """By the longest start that is also an end, as Knuth, Morris and Pratt find it."""
    borders = [0]
    for item in items[1:]:
        length = borders[-1]
        while length and item != items[length]:
            length = borders[length - 1]
        borders.append(length + (item == items[length]))
    return len(items) - borders[-1]


def _chance_of_a_repeat(values: Sequence[RecordedValue]) -> float:
    """How likely two of these values are to be equal."""
    counts = Counter(value.digest for value in values).values()
    if len(counts) == len(values) > 2 and is_float(values[0]):
        return _CHANCE_FOR_FLOATS
    return sum((count / len(values)) ** 2 for count in counts)
