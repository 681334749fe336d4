"""The headline and the before/after table of a verdict, in words that every format shares."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from tfhoist.report.diagnostics import counted
from tfhoist.verify.growth import Site
from tfhoist.verify.measures import Measures, Point, Rate, duration, number, size
from tfhoist.verify.verdict import Verdict

_BARS = "▁▂▃▄▅▆▇█"
_SPARK_WIDTH = 12


@dataclass(frozen=True)
class Row:
    title: str
    cells: tuple[str, ...]
    sparks: tuple[str, ...]
    """On one scale, so that the versions can be compared by eye."""


@dataclass(frozen=True)
class _Measure:
    title: str
    field: str
    curve: str | None
    unit: Callable[[float], str]
    is_always_shown: bool = False


_MEASURES = (
    _Measure("new ops a step", "ops", "ops", number, True),
    _Measure("retraces a step", "traces", "traces", number),
    _Measure("live graphs gained a step", "graphs", "graphs", number),
    _Measure("memory gained a step", "rss", "rss", size, True),
    _Measure("time a step", "seconds", "seconds", duration, True),
    _Measure("time gained a step", "slowdown", None, duration, True),
)
_ESTIMATOR_MEASURES = (
    _Measure("live graphs gained a train() call", "graphs_per_train_call", "train_graphs", number),
    _Measure("memory gained a train() call", "rss_per_train_call", "train_rss", size),
)


def title(verdict: Verdict) -> str:
    """What stands before the headline. It is "equivalent" only if all that changed has run."""
    coverage = verdict.coverage
    if verdict.holds and coverage and coverage.ran < coverage.total:
        return f"{coverage.ran} of {coverage.total} {coverage.noun} ran"
    return verdict.verdict


def headline(verdict: Verdict) -> str:
    before, after = verdict.before, verdict.after
    if not (verdict.holds and before and after):
        return verdict.reason
    return ", ".join([verdict.reason, *_gains(before, after)])


def _gains(before: Measures, after: Measures) -> Iterator[str]:
    """What a fix of this kind changes."""
    has_ops = bool(before.ops.value or after.ops.value)
    has_traces = bool(before.traces.value or after.traces.value)
    if has_traces:
        noun = "trace" if before.traces.value == 1 else "traces"
        yield f"{number(before.traces.value)} {noun} a step -> {number(after.traces.value)}"
    elif has_ops or not before.has_queues:
        noun = "op" if before.ops.value == 1 else "ops"
        yield f"{number(before.ops.value)} new {noun} a step -> {number(after.ops.value)}"
    if before.graphs_per_train_call.value >= 0.5:
        old, new = (number(side.graphs_per_train_call.value) for side in (before, after))
        yield f"{old} more live graph a train() call -> {new}"
    elif before.memory_grows and not before.ops.value:
        yield f"{size(before.rss.value)} more memory a step -> {size(after.rss.value)}"
    elif before.has_queues:
        yield f"{size(before.resident)} of memory -> {size(after.resident)}"
    threads = " with one input thread" if before.has_queues else ""
    yield f"{duration(before.seconds.value)} a step -> {duration(after.seconds.value)}{threads}"


def scope(verdict: Verdict) -> str | None:
    if not (verdict.holds and verdict.before):
        return None
    values, steps = counted(verdict.values_compared, "value"), counted(verdict.before.steps, "step")
    compared = f"Compared {values} over {steps}, on TensorFlow {verdict.tensorflow}."
    if not verdict.coverage or verdict.coverage.total < 2:
        return compared
    ran, total, noun = verdict.coverage
    return f"{'All' if ran == total else f'{ran} of'} {total} {noun} ran. {compared}"


def remarks(verdict: Verdict) -> Iterator[str]:
    if verdict.holds and verdict.not_exercised:
        yield f"Not exercised, and so not verified: {', '.join(verdict.not_exercised)}."
    yield from verdict.notes
    for site in verdict.growing[:5] if verdict.holds or not verdict.has_candidate else ():
        yield f"Still growing: {site_place(site)} adds {site_cost(site)}.{site_constants(site)}"


def site_place(site: Site) -> str:
    return f"{site.path}{f':cell {site.cell}' if site.cell else ''}:{site.line}"


def site_cost(site: Site) -> str:
    costs = (("op", site.ops_per_step), ("retrace", site.traces_per_step))
    said = [f"{number(rate)} {noun}{'' if rate == 1 else 's'}" for noun, rate in costs if rate]
    return f"{' and '.join(said)} a step"


def site_constants(site: Site) -> str:
    return f" Its constants: {', '.join(site.constants)}." if site.constants else ""


def rows(*sides: Measures) -> list[Row]:
    has_calls = any(side.train_calls > 2 for side in sides)
    found = []
    for measure in (*_MEASURES, *(_ESTIMATOR_MEASURES if has_calls else ())):
        rates: list[Rate] = [getattr(side, measure.field) for side in sides]
        is_wanted = measure.is_always_shown or measure in _ESTIMATOR_MEASURES
        if is_wanted or any(rate.exceeds(0) for rate in rates):
            curves = [side.curves.get(measure.curve or "", []) for side in sides]
            cells = tuple(_cell(rate, measure.unit) for rate in rates)
            found.append(Row(measure.title, cells, _sparks(curves, measure.field != "seconds")))
    if all(losses := [side.curves["loss"] for side in sides]):
        cells = tuple(f"{curve[-1][1]:.7g}" for curve in losses)
        found.insert(0, Row("last loss", cells, _sparks(losses, is_gain=False)))
    return found


def _cell(rate: Rate, unit: Callable[[float], str]) -> str:
    value, noise = (unit(round(amount, 6)) for amount in (rate.value, rate.noise))
    return value if noise.split()[0] == "0" else f"{value} ± {noise}"


def _sparks(curves: Sequence[Sequence[Point]], is_gain: bool) -> tuple[str, ...]:
    series = [_buckets([y for _, y in curve if math.isfinite(y)]) for curve in curves]
    if is_gain:
        series = [[y - values[0] for y in values] for values in series]
    every = [y for values in series for y in values]
    low, high = min(every, default=0), max(every, default=0)
    scale = (len(_BARS) - 1) / (high - low) if high > low else 0
    return tuple("".join(_BARS[round((y - low) * scale)] for y in values) for values in series)


def _buckets(values: Sequence[float]) -> list[float]:
    count = min(len(values), _SPARK_WIDTH)
    edges = [len(values) * index // count for index in range(count + 1)] if count else []
    return [fmean(values[edges[index] : edges[index + 1]]) for index in range(count)]
