"""Plan a repair in memory, and write it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from tfhoist.analysis.components import connected
from tfhoist.api.checking import in_order, merged, notices_of
from tfhoist.api.grouping import Group, plan_work
from tfhoist.api.other_languages import repair_other_languages
from tfhoist.api.settling import repair_group
from tfhoist.api.workers import Pace, each_result
from tfhoist.errors import FileError
from tfhoist.findings import CheckResult, Observed, Repair
from tfhoist.sources import Change, Settings, write_changes


def plan_repair(
    paths: Iterable[Path],
    settings: Settings,
    only: Collection[str] | None = None,
    pace: Pace | None = None,
    observed: Observed | None = None,
) -> Repair:
    """What `fix` would do. With `only`, just the fixes that have those ids."""
    work = plan_work(paths, settings)
    job = partial(_repair_group, only=only, observed=observed)
    parts = [
        Repair(errors=(p,), original=CheckResult((), (p,), 0)) if isinstance(p, FileError) else p
        for p in (*each_result(job, work.groups, pace or Pace()), *work.errors)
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


def _repair_group(group: Group, only: Collection[str] | None, observed: Observed | None) -> Repair:
    repair = repair_group(group, group.settings, only, observed)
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
    changes = {change.before.path: change for change in repair.changes}
    links = ((min(fix.edits), path) for fix in repair.fixes for path in fix.edits)
    return [[changes[path] for path in group] for group in connected(changes, links)]
