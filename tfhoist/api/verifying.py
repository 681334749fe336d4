"""`verify`: run any two versions, and present the verdict."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfhoist.api.programs import run_options, versions_of
from tfhoist.api.tracing import located
from tfhoist.sources import Change, unified_diff
from tfhoist.verify.changes import Watch, edited
from tfhoist.verify.judge import Candidate, Judge
from tfhoist.verify.sandbox import sandbox
from tfhoist.verify.tree import Version
from tfhoist.verify.verdict import Coverage, Verdict


def verify(
    before: str | os.PathLike[str], after: str | os.PathLike[str], **options: Any
) -> Verdict:
    """Run two versions, files or folders, and compare them. Keywords are those of `RunOptions`."""
    chosen = run_options(Path(before), **options)
    program, version, changes = versions_of(Path(before), Path(after), chosen)
    candidate = candidate_of(version, changes, program.root)
    watches = [watch for edit in candidate.edits for watch in edit.watches]
    with sandbox(program, chosen) as box:
        judge = Judge(box, Version(program.root), watches, candidate.edits)
        verdict = presented(judge.verdict(candidate), changes, program.root, version.root)
    if not verdict.holds:
        return verdict
    missed = [watch for watch in watches if not judge.is_exercised(watch)]
    if judge.first.was_stopped and (awaited := sorted(judge.first.awaited)):
        return as_unproven(verdict, [watches[number] for number in awaited])
    if watches and not any(map(judge.was_reached, watches)):
        return as_unproven(verdict, watches)
    if branches := [unseen for unseen in judge.unseen_in_new if unseen.awaited == "test"]:
        reason = (
            f"{verdict.reason} as far as the run went, but the new test at "
            f"{branches[0].path}:{branches[0].line} went only one way: raise --steps"
        )
        return replace(verdict, verdict="inconclusive", reason=reason)
    unreached = labels_of(watch for watch in missed if not judge.was_reached(watch))
    total = len(labels_of(watches))
    coverage = Coverage(total - len(unreached), total, "changes")
    return replace(verdict, not_exercised=unreached, coverage=coverage)


def path_within(change: Change, root: Path) -> Path:
    return change.before.path.resolve().relative_to(root)


def candidate_of(version: Version, changes: Iterable[Change], root: Path) -> Candidate:
    return Candidate(version, [edited(path_within(c, root), c.before, c.after) for c in changes])


def presented(verdict: Verdict, changes: Sequence[Change], root: Path, new_root: Path) -> Verdict:
    patch = b"".join(unified_diff(change, root) for change in changes).decode(errors="replace")
    sources = {str(path_within(change, root)): change.after for change in changes}
    growing = tuple(located(site, new_root, sources.get(site.path)) for site in verdict.growing)
    return replace(verdict, patch=patch, growing=growing)


def labels_of(watches: Iterable[Watch]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(watch.label for watch in watches))


def as_unproven(verdict: Verdict, missed: Iterable[Watch]) -> Verdict:
    labels = labels_of(missed)
    reason = (
        f"{verdict.reason} as far as the run went, but {', '.join(labels[:3]) or 'the change'} "
        "was not exercised: raise --steps or --timeout, or give --run a command that gets there"
    )
    return replace(verdict, verdict="inconclusive", reason=reason, not_exercised=labels)
