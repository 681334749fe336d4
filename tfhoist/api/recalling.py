"""Run a job on each group of files, unless the cache has its answer.

The cache is asked about the whole project first. If it knows that, the analysis is not even
imported. Otherwise it is asked about each group.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from tfhoist.api.cache_file import CacheFile
from tfhoist.api.listing import Listing
from tfhoist.api.result_json import from_json, is_repeatable, to_json
from tfhoist.api.snapshot import Snapshot
from tfhoist.api.workers import Pace, each_result
from tfhoist.errors import FileError
from tfhoist.findings import CheckResult

if TYPE_CHECKING:
    from tfhoist.api.grouping import Group

Result = TypeVar("Result")


@dataclass(frozen=True)
class GroupJob(Generic[Result]):
    run: Callable[[Group], Result]
    as_check: Callable[[Result], CheckResult]
    """What `check` would have said, which is all that the cache keeps."""
    from_check: Callable[[CheckResult], Result | None]
    """The result, where that is enough to tell it."""


def recalled_or_run(
    job: GroupJob[Result], listings: list[Listing], pace: Pace, use_cache: bool
) -> list[Result | FileError]:
    projects = [_Recollection(job, listing, use_cache) for listing in listings]
    groups = [group for project in projects for group in project.unknown_groups]
    fresh = iter(each_result(job.run, groups, pace))
    return [result for project in projects for result in project.completed(fresh)]


class _Recollection(Generic[Result]):
    """What the cache knows of one project."""

    def __init__(self, job: GroupJob[Result], listing: Listing, use_cache: bool) -> None:
        self._job = job
        self._cache = CacheFile(listing.root, use_cache)
        self._snapshot = Snapshot(listing) if self._cache.is_on else None
        self._key = self._snapshot.key_of_project() if self._snapshot else ""
        self.unknown_groups: list[Group] = []
        self._keys: list[str] = self._cache.get(self._key) or []
        self._results = list(map(self._recalled, self._keys))
        self._is_known = bool(self._keys) and None not in self._results
        if not self._is_known:
            self._split(listing)

    def _split(self, listing: Listing) -> None:
        from tfhoist.api.grouping import groups_of

        snapshot = self._snapshot
        groups = groups_of(listing, self._cache, snapshot)
        self._keys = [snapshot.key_of_group(group) if snapshot else "" for group in groups]
        self._results = list(map(self._recalled, self._keys))
        pairs = zip(groups, self._results, strict=True)
        self.unknown_groups = [group for group, result in pairs if result is None]

    def _recalled(self, key: str) -> Result | None:
        value = self._cache.get(key)
        return None if value is None else self._job.from_check(from_json(value))

    def completed(self, fresh: Iterator[Result | FileError]) -> list[Result | FileError]:
        """`fresh` gives the results of the unknown groups, in their order."""
        results: list[Result | FileError] = []
        for key, known in zip(self._keys, self._results, strict=True):
            results.append(next(fresh) if known is None else known)
            if known is None and self._snapshot:
                self._remember(key, results[-1])
        if self._is_known:
            self._cache.save()
        elif self._snapshot and self._snapshot.is_current():
            self._cache.put(self._key, self._keys)
            self._cache.save()
        return results

    def _remember(self, key: str, result: Result | FileError) -> None:
        if not isinstance(result, FileError):
            checked = self._job.as_check(result)
            if is_repeatable(checked):
                self._cache.put(key, to_json(checked))
