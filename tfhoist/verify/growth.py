"""The source lines that grew a graph while the program ran."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

from tfhoist.verify.measures import settled_steps
from tfhoist.verify.record import Record, Stack

# One more trace is the price of a last, smaller batch.
_HARMLESS_RETRACES = 1
_MOST_STACKS = 3


@dataclass(frozen=True)
class Site:
    path: str
    line: int
    ops_per_step: float
    traces_per_step: float
    stacks: tuple[Stack, ...]
    """The routes to it, the costliest first."""
    constants: tuple[str, ...]
    """The dtype and shape of each kind of constant that it built."""
    cell: int | None = None


def growing_sites(record: Record) -> list[Site]:
    steps = [step for _, step in settled_steps(record)]
    ops: Counter[Stack] = Counter()
    traces: Counter[Stack] = Counter()
    for step in steps:
        ops.update(step.built)
        traces.update(step.traced)
    by_line: dict[tuple[str, int], list[Stack]] = defaultdict(list)
    for stack in dict.fromkeys([*(stack for stack, _ in ops.most_common()), *traces]):
        if stack and not _is_harmless_retrace(stack, record):
            by_line[stack[0].path, stack[0].line].append(stack)
    sites = [
        Site(
            path,
            line,
            sum(ops[stack] for stack in stacks) / len(steps),
            sum(traces[stack] for stack in stacks) / len(steps),
            tuple(stacks[:_MOST_STACKS]),
            tuple(dict.fromkeys(kind for s in stacks for kind in record.constants.get(s, ()))),
        )
        for (path, line), stacks in by_line.items()
    ]
    return sorted(sites, key=lambda site: (-site.ops_per_step, site.path, site.line))


def _is_harmless_retrace(stack: Stack, record: Record) -> bool:
    steps = [step for step in record.steps if stack in step.built or stack in step.traced]
    return len(steps) <= _HARMLESS_RETRACES and all(step.traced for step in steps)
