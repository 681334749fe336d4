"""The first way in which two records differ."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from tfhoist.verify import files, shuffles, workers
from tfhoist.verify.arrays import is_identical, mismatch
from tfhoist.verify.changes import ChangedCode
from tfhoist.verify.fetches import Aligner, where
from tfhoist.verify.options import RunOptions
from tfhoist.verify.printed import TextComparer, TextNoise
from tfhoist.verify.record import Record, RecordedValue


@dataclass
class Comparison:
    values: int = 0
    variables: int = 0
    is_exact: bool = True
    difference: str | None = None
    may_be_rounding: bool = False
    is_certain: bool = True
    notes: list[str] = field(default_factory=list)
    pairs: list[tuple[RecordedValue, RecordedValue]] = field(default_factory=list)


@dataclass(frozen=True)
class Noise:
    """The printed text and the files' contents in which the original differs from itself."""

    text: TextNoise = field(default_factory=TextNoise)
    files: frozenset[str] = frozenset()


def noise_between(first: Record, second: Record, options: RunOptions) -> Noise:
    names = (name for name, state in first.files.items() if second.files.get(name) != state)
    return Noise(TextComparer(first, second, options).noise(), frozenset(names))


def compare(
    before: Record,
    after: Record,
    changed: tuple[ChangedCode, ChangedCode],
    options: RunOptions,
    noise: Noise,
) -> Comparison:
    alignment = workers.align(before, after, Aligner(*changed, options))
    is_exact = all(is_identical(*pair) for pair in alignment.pairs)
    result = Comparison(len(alignment.pairs), is_exact=is_exact, pairs=alignment.pairs)
    for side, stack in alignment.skipped:
        place = f"{stack[0].path}:{stack[0].line}"
        result.notes.append(f"Not compared: the run at {place}, which only the {side} makes.")
    if alignment.first:
        value, found = alignment.first
        result.difference = f"{where(value)}: {found.text}"
        result.may_be_rounding, result.is_certain = found.may_be_rounding, found.is_certain
    elif alignment.extra:
        side, value = alignment.extra
        result.difference = f"{where(value)}: only the {side} fetches it"
    elif before.was_stopped != after.was_stopped:
        ended = "the new version" if before.was_stopped else "the original"
        result.difference = f"{ended} ends, and the other goes on"
    else:
        _compare_variables(before, after, options, result)
    # With no tolerance, all that can differ in values that agree is the sign of a zero.
    has_exact_values = result.is_exact or options.is_exact
    result.difference = (
        result.difference
        or shuffles.difference(before, after)
        or files.difference(before.files, after.files, has_exact_values, noise.files)
        or TextComparer(before, after, options).difference(noise.text)
    )
    unsteady = [*sorted(noise.files)[:3], *noise.text.described()]
    if unsteady:
        result.notes.append(
            f"Not compared, since the original does not repeat them: {', '.join(unsteady)}."
        )
    return result


def _compare_variables(
    before: Record, after: Record, options: RunOptions, result: Comparison
) -> None:
    olds, news = before.variables, after.variables
    if before.takes_turns and len(olds) == len(news):
        olds, news = (sorted(side, key=_digests) for side in (olds, news))
    has_one_session = max(len(olds), len(news)) <= 1
    if len(olds) != len(news):
        # A session that was opened again and again may now be opened once.
        olds, news = olds[-1:], news[-1:]
    for old, new in zip(olds or [{}], news or [{}], strict=True):
        # With a graph for each model in place of one for all, `dense_7` has become `dense`.
        trusts_names = has_one_session or old.keys() == new.keys()
        for first, second in _pairs(old, new, trusts_names, result):
            if found := mismatch(first, second, options.rtol, options.atol):
                result.difference = f"the Variable `{first.name}` at the end: {found.text}"
                result.may_be_rounding, result.is_certain = found.may_be_rounding, found.is_certain
                return
            result.variables += 1
            result.is_exact &= is_identical(first, second)


def _digests(variables: Mapping[str, RecordedValue]) -> list[str]:
    return [value.digest for value in variables.values()]


def _pairs(
    old: Mapping[str, RecordedValue],
    new: Mapping[str, RecordedValue],
    trusts_names: bool,
    result: Comparison,
) -> list[tuple[RecordedValue, RecordedValue]]:
    # Where a model or its metrics are made a different number of times, numbers do not match.
    shared = old.keys() & new.keys() if trusts_names else set()
    twins = {name for name in shared if old[name].namesakes == new[name].namesakes}
    pairs = [(value, new[name]) for name, value in old.items() if name in twins]
    lost = [value for name, value in reversed(list(old.items())) if name not in twins]
    gained = [value for name, value in new.items() if name not in twins]
    # Renamed, if a lost one has its shape; best, one that also has its content.
    for are_alike in (is_identical, _have_one_type):
        for value in list(gained):
            if twin := next((other for other in lost if are_alike(other, value)), None):
                pairs.append((twin, value))
                lost.remove(twin)
                gained.remove(value)
    for side, values in (("original", lost), ("new version", gained)):
        if values:
            names = ", ".join(f"`{value.name}`" for value in values[:3])
            more = f" and {len(values) - 3} more" if len(values) > 3 else ""
            result.notes.append(f"Not compared: Variables that only the {side} has: {names}{more}.")
    return pairs


def _have_one_type(first: RecordedValue, second: RecordedValue) -> bool:
    return (first.dtype, first.shape) == (second.dtype, second.shape)
