"""Run a job for each group, on several cores where that pays."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from tfhoist.api.grouping import Group
from tfhoist.errors import FileError

Result = TypeVar("Result")

# Below this many bytes, starting processes costs more than it saves.
_PARALLEL_FROM = 1_500_000
_STACK_BYTES = 255 * 1024 * 1024
_RECURSION_LIMIT = 40_000


@dataclass(frozen=True)
class Pace:
    jobs: int | None = None
    """None stands for one process a core."""
    progress: Callable[[int, int], None] | None = None
    """Told how many files are done, of how many."""


def each_result(
    job: Callable[[Group], Result], groups: list[Group], pace: Pace
) -> list[Result | FileError]:
    """The results, in the order of the groups."""
    results: dict[int, Result | FileError] = {}
    done, total = 0, sum(len(group.targets) for group in groups)
    for batch, found in _completed(job, groups, pace.jobs or os.cpu_count() or 1):
        results.update(zip(batch, found, strict=True))
        done += sum(len(groups[index].targets) for index in batch)
        if pace.progress:
            pace.progress(done, total)
    return [results[index] for index in range(len(groups))]


def _completed(
    job: Callable[[Group], Result], groups: list[Group], jobs: int
) -> Iterator[tuple[list[int], list[Result | FileError]]]:
    batches = list(_batches(groups))
    if min(jobs, len(batches)) < 2 or sum(group.size for group in groups) < _PARALLEL_FROM:
        for batch in batches:
            yield batch, _run_batch(job, [groups[index] for index in batch])
        return
    from concurrent.futures import ProcessPoolExecutor, as_completed

    with ProcessPoolExecutor(min(jobs, len(batches), 32)) as pool:
        started = {pool.submit(_run_batch, job, [groups[i] for i in b]): b for b in batches}
        for future in as_completed(started):
            yield started[future], future.result()


def _batches(groups: list[Group]) -> Iterator[list[int]]:
    """The largest groups first, and the small ones together."""
    batch, size = [], 0
    for index in sorted(range(len(groups)), key=lambda index: -groups[index].size):
        batch.append(index)
        size += groups[index].size
        if size >= _PARALLEL_FROM // 3:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _run_batch(job: Callable[[Group], Result], groups: list[Group]) -> list[Result | FileError]:
    """The analysis recurses as deep as the code nests, so it gets a thread with a large stack."""
    results: list[Result | FileError] = []
    limit, collects = sys.getrecursionlimit(), gc.isenabled()
    thread = threading.Thread(
        target=lambda: results.extend(_guarded(job, group) for group in groups), daemon=True
    )
    stack = threading.stack_size(_STACK_BYTES)
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    # Trees are many and live to the end, so collecting meanwhile only wastes time.
    gc.disable()
    try:
        thread.start()
        thread.join()
    finally:
        threading.stack_size(stack)
        sys.setrecursionlimit(limit)
        if collects:
            gc.enable()
    return results


def _guarded(job: Callable[[Group], Result], group: Group) -> Result | FileError:
    try:
        return job(group)
    except Exception as error:
        if os.environ.get("TFHOIST_DEBUG"):
            import traceback

            traceback.print_exc()
        cause = f"{type(error).__name__}: {error}"
        return FileError(
            group.targets[0],
            f"tfhoist failed on this file or one that it is linked with ({cause}). Nothing in "
            "them was changed. Please report this; TFHOIST_DEBUG=1 shows the traceback",
        )
