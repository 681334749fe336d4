"""Plan a repair in memory, and write it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tfhoist.api.checking import in_order, merged, notices_of
from tfhoist.api.listing import list_work
from tfhoist.api.other_languages import repair_other_languages
from tfhoist.api.recalling import GroupJob, recalled_or_run
from tfhoist.api.workers import Pace
from tfhoist.errors import FileError
from tfhoist.findings import CheckResult, Growth, Observed, Repair
from tfhoist.sources import Change, Settings, write_changes

if TYPE_CHECKING:
    from tfhoist.api.grouping import Group


def plan_repair(
    paths: Iterable[Path],
    settings: Settings,
    only: Collection[str] | None = None,
    pace: Pace | None = None,
    observed: Observed | None = None,
    growths: Sequence[Growth] = (),
) -> Repair:
    """What `fix` would do. With `only`, just the fixes that have those ids."""
    work = list_work(paths, settings)
    job = GroupJob(
        partial(_repair_group, only=only, observed=observed, growths=growths),
        as_check=lambda repair: repair.original,
        from_check=partial(_without_fixes, settings=settings),
    )
    # What a run showed is in no key of the cache.
    use_cache = settings.cache and not observed and not growths
    results = recalled_or_run(job, work.listings, pace or Pace(), use_cache)
    parts = [
        Repair(errors=(p,), original=CheckResult((), (p,), 0)) if isinstance(p, FileError) else p
        for p in (*results, *work.errors)
    ]
    parts.append(repair_other_languages(work.other_languages, only))
    return Repair(
        tuple(sorted((c for part in parts for c in part.changes), key=lambda c: c.before.path)),
        tuple(fix for part in parts for fix in part.fixes),
        in_order(finding for part in parts for finding in part.fixed),
        in_order(finding for part in parts for finding in part.left),
        tuple(sorted((error for part in parts for error in part.errors), key=str)),
        merged(part.original for part in parts),
    )


def _without_fixes(checked: CheckResult, settings: Settings) -> Repair | None:
    """Where no finding has a fix that is allowed, `fix` has nothing to add to `check`."""
    for finding in checked.findings:
        allows_unsafe = settings.governing(finding.place.path.parent).unsafe_fixes
        if finding.fix == "safe" or (finding.fix and allows_unsafe):
            return None
    return Repair(left=checked.findings, errors=checked.errors, original=checked)


def _repair_group(
    group: Group, only: Collection[str] | None, observed: Observed | None, growths: Sequence[Growth]
) -> Repair:
    from tfhoist.api.settling import repair_group

    repair = repair_group(group, group.settings, only, observed, growths)
    notices = (*repair.original.notices, *notices_of(group))
    return replace(repair, original=replace(repair.original, notices=notices))


def write_repair(repair: Repair) -> Repair:
    """Write the changes. The result tells what was really written."""
    errors: list[FileError] = []
    unwritten: set[Path] = set()
    for changes in _linked(repair):
        if failures := write_changes([changes]):
            errors += failures
            unwritten.update(change.before.path for change in changes)
    left = [finding for finding in repair.left if finding.place.path not in unwritten]
    left += [finding for finding in repair.original.findings if finding.place.path in unwritten]
    return replace(
        repair,
        changes=tuple(c for c in repair.changes if c.before.path not in unwritten),
        fixes=tuple(fix for fix in repair.fixes if unwritten.isdisjoint(fix.edits)),
        fixed=tuple(f for f in repair.fixed if f.place.path not in unwritten),
        left=in_order(left),
        errors=(*repair.errors, *errors),
    )


def _linked(repair: Repair) -> list[list[Change]]:
    """Files that share a fix are written together or not at all."""
    if not repair.changes:
        return []
    from tfhoist.analysis.components import connected

    changes = {change.before.path: change for change in repair.changes}
    links = ((min(fix.edits), path) for fix in repair.fixes for path in fix.edits)
    return [[changes[path] for path in group] for group in connected(changes, links)]
