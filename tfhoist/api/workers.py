"""Run a job for each group, on several cores where that pays.

The workers are plain child processes that exchange pickles. Those of `multiprocessing` import the
caller's main module again wherever they are not forked, and outlive a parent that is killed.
"""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from tfhoist.errors import FileError, TfhoistError

if TYPE_CHECKING:
    from tfhoist.api.grouping import Group

Result = TypeVar("Result")

# Below this many bytes, starting processes costs more than it saves.
_PARALLEL_FROM = 1_500_000
_STACK_BYTES = 255 * 1024 * 1024
_RECURSION_LIMIT = 40_000
_MAX_WORKERS = 32
# Ctrl-C reaches the whole process group, and is the parent's to handle.
_WORKER = """\
import sys
sys.path[:] = sys.argv[1:]
import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
from tfhoist.api.workers import serve
serve()
"""


@dataclass(frozen=True)
class Pace:
    jobs: int | None = None
    """None stands for one process a core."""
    progress: Callable[[int, int], None] | None = None
    """Told how many files are done, of how many."""
    exits_next: bool = False
    """The process ends soon after, which frees the last analysis faster than the collector can."""


def each_result(
    job: Callable[[Group], Result], groups: list[Group], pace: Pace
) -> list[Result | FileError]:
    """The results, in the order of the groups."""
    results: dict[int, Result | FileError] = {}
    done, total = 0, sum(len(group.targets) for group in groups)
    with closing(_completed(job, groups, pace)) as completed:
        for batch, found in completed:
            results.update(zip(batch, found, strict=True))
            done += sum(len(groups[index].targets) for index in batch)
            if pace.progress:
                pace.progress(done, total)
    return [results[index] for index in range(len(groups))]


def _completed(
    job: Callable[[Group], Result], groups: list[Group], pace: Pace
) -> Generator[tuple[list[int], list[Result | FileError]]]:
    batches = list(_batches(groups))
    count = min(pace.jobs or os.cpu_count() or 1, len(batches), _MAX_WORKERS)
    if count < 2 or sum(group.size for group in groups) < _PARALLEL_FROM:
        # The largest group comes last here, since the last may not have to be freed.
        for batch in reversed(batches):
            batch.reverse()
            finish = gc.freeze if pace.exits_next and batch is batches[0] else _free_analysis
            yield batch, _run_batch(job, [groups[index] for index in batch], finish)
        return
    from concurrent.futures import ThreadPoolExecutor, as_completed

    workers = [_Worker() for _ in range(count)]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(batch: list[int]) -> tuple[list[int], list[Result | FileError]]:
        worker = idle.get()
        try:
            return batch, worker.run(job, [groups[index] for index in batch])
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        for future in as_completed([threads.submit(run, batch) for batch in batches]):
            yield future.result()
    finally:
        for worker in workers:
            worker.process.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()


class _Worker:
    def __init__(self) -> None:
        command = [sys.executable, "-c", _WORKER, *map(str, sys.path)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def run(self, job: Callable[[Group], Result], groups: list[Group]) -> list[Result | FileError]:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump((job, groups), self.process.stdin)
            self.process.stdin.flush()
            return list(pickle.load(self.process.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            self.process.kill()
            status = self.process.wait()
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise TfhoistError(
            f"a worker process {how}, and no file was changed. If memory ran out, try --jobs 1"
        )

    def close(self) -> None:
        with suppress(OSError):
            self.process.communicate()


def serve() -> None:
    """A worker's life. It ends as soon as its input does, which even a killed parent closes."""
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        except (EOFError, pickle.UnpicklingError):
            pass
        except Exception as error:
            print(f"error: a worker cannot read its job: {error}", file=sys.stderr)
        os._exit(1)

    gc.disable()
    threading.Thread(target=listen, daemon=True).start()
    descriptor, sys.stdout = os.dup(sys.stdout.fileno()), sys.stderr
    # Under PYTHONUNBUFFERED, `stdout.buffer` writes only a part of an answer if a signal comes.
    with suppress(BrokenPipeError), open(descriptor, "wb") as answers:
        while True:
            pickle.dump(_run_batch(*requests.get()), answers)
            answers.flush()
            # Only now, since after the last answer nobody waits for it.
            _free_analysis()
    os._exit(1)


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


def _run_batch(
    job: Callable[[Group], Result], groups: list[Group], finish: Callable[[], None] | None = None
) -> list[Result | FileError]:
    """The analysis recurses as deep as the code nests, so it gets a thread with a large stack."""
    results: list[Result | FileError] = []
    limit, collects = sys.getrecursionlimit(), gc.isenabled()

    def run() -> None:
        for group in groups:
            if results:
                _free_analysis()
            results.append(_guarded(job, group))
        if finish:
            finish()

    thread = threading.Thread(target=run, daemon=True)
    stack = threading.stack_size(_STACK_BYTES)
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    # Trees are many and live to the end of their group, so collecting meanwhile only wastes time.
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


def _free_analysis() -> None:
    """Trees and their analysis are full of cycles. What a job made is still young."""
    gc.collect(1)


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
