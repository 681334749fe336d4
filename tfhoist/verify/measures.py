"""How a run grows: each measure as a slope after warm-up, with its noise."""

from __future__ import annotations

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from tfhoist.verify.arrays import elements, is_float
from tfhoist.verify.record import Record, RecordedValue, StepSample

Point = tuple[int, float]

KIB, MIB = 1 << 10, 1 << 20
_LOSS = re.compile(r"(?i)loss|cost|xent|entropy")
_MOST_POINTS = 2000
_FEWEST_FOR_A_TREND = 10
_LEAK_BYTES_PER_STEP = 32 * KIB


@dataclass(frozen=True)
class Rate:
    """An amount for each step, and its standard error."""

    value: float = 0.0
    noise: float = 0.0

    def exceeds(self, limit: float) -> bool:
        return self.value - 3 * self.noise > limit


@dataclass(frozen=True)
class Measures:
    steps: int
    ops: Rate
    traces: Rate
    graphs: Rate
    rss: Rate
    seconds: Rate
    """The median step."""
    slowdown: Rate
    """How much longer each step takes than the one before."""
    heap: Rate | None
    """The Python heap's growth, where it was measured."""
    is_building: bool
    """Whether ops were still being added in the second half of the run."""
    memory_grows: bool
    has_queues: bool
    resident: float
    """Bytes, at the last step."""
    train_calls: int
    graphs_per_train_call: Rate
    rss_per_train_call: Rate
    curves: dict[str, list[Point]]
    """By step: loss, ops, traces, graphs, rss and seconds. By call: train_graphs, train_rss."""

    @property
    def keeps_graphs(self) -> bool:
        return self.graphs_per_train_call.value >= 0.5 or (
            self.graphs.exceeds(0) and self.graphs.value * self.steps >= 4
        )


def settled_steps(record: Record) -> list[tuple[int, StepSample]]:
    """The numbered steps after warm-up. A last, partial one counts if it alone shows growth."""
    steps = list(enumerate(record.steps, 1))
    whole = [pair for pair in steps if pair[1].is_whole]
    later = whole[min(max(1, len(whole) // 10), 5) :]
    if any(step.built for _, step in later) or not any(step.built for _, step in steps):
        return later or whole or steps
    return steps[1:] or steps


def measure(record: Record) -> Measures:
    steps = settled_steps(record)
    # Tracing allocations costs both memory and time.
    plain = [pair for pair in steps if pair[1].heap is None] or steps
    rss = [(number, float(step.rss)) for number, step in plain]
    # What start-up freed is used up first, so memory warms up for longer.
    rss = rss[len(rss) // 2 :] if len(rss) >= 2 * _FEWEST_FOR_A_TREND else rss
    seconds = [(number, step.seconds) for number, step in plain]
    heap = [(n, float(step.heap)) for n, step in steps if step.heap is not None]
    calls = list(enumerate(record.train_calls, 1))
    call_graphs = [(n, float(call.graphs)) for n, call in calls]
    call_rss = [(n, float(call.rss)) for n, call in calls]
    every = list(enumerate(record.steps, 1))
    curves = {
        "loss": loss_curve(record.values),
        "ops": _running_total(sum(step.built.values()) for step in record.steps),
        "traces": _running_total(sum(step.traced.values()) for step in record.steps),
        "graphs": _graph_counts(every),
        "rss": [(number, float(step.rss)) for number, step in every],
        "seconds": [(number, step.seconds) for number, step in every[1:] if step.is_whole],
        "train_graphs": call_graphs,
        "train_rss": call_rss,
    }
    return Measures(
        steps=len(record.steps),
        ops=_mean([sum(step.built.values()) for _, step in steps]),
        traces=_mean([sum(step.traced.values()) for _, step in steps]),
        graphs=slope(_graph_counts(steps)),
        rss=slope(rss),
        seconds=_median([value for _, value in seconds]),
        slowdown=slope(seconds),
        heap=slope(heap) if len(heap) > 2 else None,
        is_building=any(step.built for _, step in steps[len(steps) // 2 :]),
        memory_grows=_keeps_growing(rss),
        has_queues=record.has_queues,
        resident=rss[-1][1] if rss else 0,
        train_calls=len(calls),
        graphs_per_train_call=slope(call_graphs[1:]),
        rss_per_train_call=slope(call_rss[1:]),
        curves={name: _thinned(points) for name, points in curves.items()},
    )


def _graph_counts(steps: Iterable[tuple[int, StepSample]]) -> list[Point]:
    return [(number, float(step.graphs)) for number, step in steps if step.graphs is not None]


def _running_total(counts: Iterable[int]) -> list[Point]:
    return list(enumerate(map(float, accumulate(counts)), 1))


def _thinned(points: list[Point]) -> list[Point]:
    return points[:: math.ceil(len(points) / _MOST_POINTS) or 1]


def slope(points: Sequence[Point]) -> Rate:
    if len(points) < 2:
        return Rate()
    xs, ys = [float(x) for x, _ in points], [y for _, y in points]
    rise, start = statistics.linear_regression(xs, ys)
    if len(points) == 2:
        return Rate(rise, abs(rise))
    residual = math.fsum((y - start - rise * x) ** 2 for x, y in points) / (len(points) - 2)
    return Rate(rise, math.sqrt(residual / (statistics.pvariance(xs) * len(xs))))


def _mean(counts: Sequence[int]) -> Rate:
    if not counts:
        return Rate()
    return Rate(statistics.fmean(counts), statistics.pstdev(counts) / math.sqrt(len(counts)))


def _median(values: Sequence[float]) -> Rate:
    if not values:
        return Rate()
    middle = statistics.median(values)
    deviation = 1.4826 * statistics.median(abs(value - middle) for value in values)
    return Rate(middle, 1.2533 * deviation / math.sqrt(len(values)))


def _keeps_growing(rss: Sequence[Point]) -> bool:
    """A buffer that fills, or one jump, leaves one half flat."""
    halves = rss[: len(rss) // 2], rss[len(rss) // 2 :]
    is_long = len(rss) >= _FEWEST_FOR_A_TREND
    return is_long and all(slope(half).value > _LEAK_BYTES_PER_STEP for half in halves)


def loss_curve(values: Iterable[RecordedValue]) -> list[Point]:
    """The scalar that is named like a loss, or else is fetched together with a training op."""
    channels: dict[object, list[RecordedValue]] = defaultdict(list)
    for value in values:
        is_scalar = is_float(value) and value.shape == () and not value.assigns
        if is_scalar and (value.trains or _LOSS.search(value.name)):
            channels[value.channel].append(value)
    best = max(channels.values(), key=lambda c: (len(c), bool(_LOSS.search(c[0].name))), default=[])
    thinned = best[:: math.ceil(len(best) / _MOST_POINTS) or 1]
    return [(value.step, numbers[0]) for value in thinned if (numbers := elements(value))]


def regression(before: Measures, after: Measures, counts_time: bool) -> str | None:
    """How the new version is clearly worse, if it is."""
    limit = 2 * max(before.rss.value, 0) + 3 * before.rss.noise + 128 * KIB
    if after.memory_grows and after.rss.exceeds(limit) and after.rss.value * after.steps > 16 * MIB:
        return f"memory grows by {size(after.rss.value)} a step, up from {size(before.rss.value)}"
    limit = 2 * before.seconds.value + 3 * before.seconds.noise + 0.005
    if counts_time and after.steps >= 5 and after.seconds.exceeds(limit):
        old, new = duration(before.seconds.value), duration(after.seconds.value)
        return f"a step takes {new}, up from {old}"
    return None


def number(value: float) -> str:
    if abs(value) >= 10 or value == round(value):
        return f"{round(value):,}"
    return f"{value:.2f}".rstrip("0").rstrip(".") if abs(value) >= 0.095 else f"{value:.2g}"


def size(value: float) -> str:
    if abs(value) >= MIB:
        return f"{value / MIB:,.1f} MiB"
    return f"{round(value / KIB)} KiB"


def duration(seconds: float) -> str:
    return f"{number(seconds)} s" if abs(seconds) >= 1 else f"{number(seconds * 1000)} ms"
