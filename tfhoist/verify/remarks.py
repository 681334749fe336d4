"""Sentences about what still grows in a run, and what it did not get to see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tfhoist.verify.measures import Measures, number, size
from tfhoist.verify.record import Record, Unseen

_MOST_UNSEEN = 3


def not_seen(unseen: Sequence[Unseen], version: str) -> Iterator[str]:
    parts = list(dict.fromkeys(map(_awaited, unseen)))
    if parts:
        more = f", and {len(parts) - _MOST_UNSEEN} more" if len(parts) > _MOST_UNSEEN else ""
        yield f"Not seen in these steps of {version}: {'; '.join(parts[:_MOST_UNSEEN])}{more}."


def _awaited(unseen: Unseen) -> str:
    place = f"{unseen.path}:{unseen.line}"
    return {
        "value": f"another value from `{unseen.subject}` at {place}",
        "test": f"the other outcome of the test at {place}",
        "call": f"the call at {place}",
        "end": f"the end of the loop at {place}",
    }[unseen.awaited]


def other_growth(measures: Measures, record: Record) -> Iterator[str]:
    """Growth that no line's op count shows."""
    if measures.graphs_per_train_call.value >= 0.5:
        caller = "".join(f" at {f.path}:{f.line}" for f in record.train_calls[-1].stack[:1])
        yield (
            f"Each `train()` call{caller} keeps {number(measures.graphs_per_train_call.value)} "
            f"more graph alive, and {size(measures.rss_per_train_call.value)} of memory."
        )
    elif measures.keeps_graphs:
        yield f"Live graphs grow by {number(measures.graphs.value)} a step: something holds them."
    elif measures.memory_grows and not measures.is_building:
        rate = size(measures.rss.value)
        yield f"Memory grows by {rate} a step on a constant graph. {_whose(measures)}"


def _whose(measures: Measures) -> str:
    if measures.heap is None:
        return "That leak is elsewhere; whether in the Python heap was not measured."
    if measures.heap.value > measures.rss.value / 2:
        return "The Python heap grows with it: look for a list or a cache that keeps results."
    return "The Python heap does not: the leak is in native memory, perhaps in the runtime."
