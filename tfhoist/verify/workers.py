"""Line up the values of runs that have several threads or processes, which take turns by chance."""

from __future__ import annotations

from collections import defaultdict

from tfhoist.verify.fetches import Aligner, Alignment, Values
from tfhoist.verify.record import MAIN_LANE, Record, RecordedValue


def align(before: Record, after: Record, aligner: Aligner) -> Alignment:
    as_they_came = aligner.align(before.values, after.values)
    (old_main, old_workers), (new_main, new_workers) = _lanes(before), _lanes(after)
    if as_they_came.holds or not (old_workers and new_workers):
        return as_they_came
    main = _align_lane(old_main, new_main, aligner, before.was_cut_by_chance)
    if not main.holds:
        return main
    workers = _worker_by_worker(old_workers, new_workers, aligner, before.was_cut_by_chance)
    if not workers.holds and max(len(old_workers), len(new_workers)) > 1:
        # The workers of a pool share their tasks by chance too.
        pooled = aligner.align(_pooled(old_workers), _pooled(new_workers))
        workers = pooled if pooled.holds else workers
    workers.pairs += main.pairs
    workers.skipped += main.skipped
    return workers


def _lanes(record: Record) -> tuple[Values, list[Values]]:
    lanes: dict[tuple[int, int], list[RecordedValue]] = defaultdict(list)
    for value in record.values:
        lanes[value.lane].append(value)
    return lanes.pop(MAIN_LANE, []), list(lanes.values())


def _align_lane(before: Values, after: Values, aligner: Aligner, may_end_apart: bool) -> Alignment:
    found = aligner.align(before, after)
    if may_end_apart and found.pairs:
        found.extra = None
    return found


def _worker_by_worker(
    olds: list[Values], news: list[Values], aligner: Aligner, may_end_apart: bool
) -> Alignment:
    result, unmatched = Alignment(), list(news)
    for old in olds:
        attempts = [_align_lane(old, new, aligner, may_end_apart) for new in unmatched or [[]]]
        best = max(attempts, key=lambda attempt: (attempt.holds, len(attempt.pairs)))
        if not best.holds:
            return best
        del unmatched[attempts.index(best) : attempts.index(best) + 1]
        result.pairs += best.pairs
        result.skipped += best.skipped
    if unmatched:
        result.extra = "new version", unmatched[0][0]
    return result


def _pooled(lanes: list[Values]) -> Values:
    values = (value for lane in lanes for value in lane)
    return sorted(values, key=lambda value: (value.dtype, value.shape, value.digest))
