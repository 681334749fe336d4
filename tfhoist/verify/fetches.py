"""Line up the values that two runs fetched, though a fix may add, drop, merge or reorder runs.

    guess = sess.run(tf.argmax(logits, 1))         value, guess = sess.run([loss, predicted])
    value = sess.run(loss)

Here `guess` is paired with `guess`, and `value` with `value`. Only changed lines get such leeway.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice

from tfhoist.verify.arrays import Mismatch, described, is_identical, mismatch
from tfhoist.verify.changes import ChangedCode
from tfhoist.verify.options import RunOptions
from tfhoist.verify.record import RecordedValue, Stack

Values = Sequence[RecordedValue]

_MOST_ATTEMPTS = 64
_FARTHEST_MOVE = 64


@dataclass
class Alignment:
    pairs: list[tuple[RecordedValue, RecordedValue]] = field(default_factory=list)
    """Those that agree."""
    first: tuple[RecordedValue, Mismatch] | None = None
    """The first that differs."""
    extra: tuple[str, RecordedValue] | None = None
    """The first value that the other version never reached, and the version that has it."""
    skipped: list[tuple[str, Stack]] = field(default_factory=list)

    @property
    def holds(self) -> bool:
        return self.first is None and self.extra is None


class Aligner:
    def __init__(self, old: ChangedCode, new: ChangedCode, options: RunOptions) -> None:
        self._old, self._new, self._options = old, new, options

    def align(self, before: Values, after: Values) -> Alignment:
        plain = self._with_one_side_short(before, after)
        if plain.holds:
            return plain
        inner, outer = self._across_a_new_function(before, after)
        if not outer:
            return plain
        attempt = self._with_one_side_short(_without(before, inner), _without(after, outer))
        attempt.skipped += dict.fromkeys(("original", value.stack) for value in inner)
        attempt.skipped += dict.fromkeys(("new version", value.stack) for value in outer)
        return attempt if attempt.holds else plain

    def _across_a_new_function(self, before: Values, after: Values) -> tuple[Values, Values]:
        """Eager results that a new `tf.function` keeps inside, and what it alone returns.

        A result with the dtype and shape of one on the other side is never among them.
        """
        inner = [value for value in before if value.is_eager and self._old.touches(value.stack)]
        outer = [value for value in after if value.name in self._new.new_functions]
        if not (inner and outer):
            return (), ()
        shared = set(map(described, inner)) & set(map(described, outer))
        return (
            [value for value in inner if described(value) not in shared],
            [value for value in outer if described(value) not in shared],
        )

    def _with_one_side_short(self, before: Values, after: Values) -> Alignment:
        """Only a run on a changed line may be one version's alone.

        Runs are left out on one side only: with one left out on each, a value has changed.
        """
        plain = self._in_order(before, after)
        if plain.holds or len(before) == len(after):
            return plain
        if len(before) > len(after):
            side = "original"
            attempts = ((sites, kept, after) for sites, kept in _without_runs(before, self._old))
        else:
            side = "new version"
            attempts = ((sites, before, kept) for sites, kept in _without_runs(after, self._new))
        for sites, olds, news in attempts:
            attempt = self._in_order(olds, news)
            if attempt.holds and attempt.pairs:
                attempt.skipped = [(side, site) for site in sites]
                return attempt
        return plain

    def _in_order(self, before: Values, after: Values) -> Alignment:
        result = Alignment()
        olds, news = deque(before), deque(after)
        while olds or news:
            old, new = olds[0] if olds else None, news[0] if news else None
            # What an assignment returns is compared only with another's; its effect shows later.
            if old and old.assigns and not (new and new.assigns == old.assigns):
                olds.popleft()
            elif new and new.assigns and not (old and old.assigns):
                news.popleft()
            elif old and new:
                difference = self._mismatch(old, new)
                position = self._moved_to(old, news) if difference else 0
                if difference and not position:
                    result.first = old, difference
                    break
                result.pairs.append((olds.popleft(), news[position]))
                del news[position]
            else:
                result.extra = ("original", old) if old else ("new version", news[0])
                break
        return result

    def _mismatch(self, old: RecordedValue, new: RecordedValue) -> Mismatch | None:
        return mismatch(old, new, self._options.rtol, self._options.atol)

    def _moved_to(self, old: RecordedValue, news: deque[RecordedValue]) -> int:
        """How much later in the step the new version fetches this value, or 0 if it does not."""
        is_changed = self._old.touches(old.stack) or self._new.touches(news[0].stack)
        for position, new in enumerate(islice(news, _FARTHEST_MOVE)):
            if new.step != news[0].step:
                break
            may_move = (is_changed or self._new.touches(new.stack)) and not new.assigns
            if may_move and self._has_the_same_use(old, new) and not self._mismatch(old, new):
                return position
        return 0

    def _has_the_same_use(self, old: RecordedValue, new: RecordedValue) -> bool:
        """Two fetches that only trade places within one run have been swapped by mistake."""
        names = _target(old, self._old), _target(new, self._new)
        if all(names):
            return names[0] == names[1]
        return old.run_size != new.run_size


def _target(value: RecordedValue, code: ChangedCode) -> str | None:
    """The name that the value is assigned to, if it gets one to itself."""
    names = code.targets.get(value.stack[0][:2], ()) if value.stack else ()
    if len(names) == 1:
        return names[0] if value.run_size == 1 else None
    return names[value.part] if value.part is not None and value.part < len(names) else None


def _without(values: Values, unwanted: Values) -> Values:
    identities = set(map(id, unwanted))
    return [value for value in values if id(value) not in identities]


def _without_runs(values: Values, code: ChangedCode) -> Iterator[tuple[Sequence[Stack], Values]]:
    sites = list(filter(code.touches, dict.fromkeys(value.stack for value in values)))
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


def _firsts_of_constants(values: Values, sites: Sequence[Stack]) -> list[RecordedValue] | None:
    firsts: dict[tuple[Stack, int], RecordedValue] = {}
    for value in (value for value in values if value.stack in sites):
        if not is_identical(firsts.setdefault(value.channel, value), value):
            return None
    return list(firsts.values())


def where(value: RecordedValue) -> str:
    name = f"`{value.name}`" if value.name else described(value)
    place = f" ({value.stack[0].path}:{value.stack[0].line})" if value.stack else ""
    return f"step {value.step}, {name}{place}"
