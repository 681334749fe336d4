"""`fix --verify`: keep only the fixes that hold."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tfhoist.api.programs import program_for
from tfhoist.api.verifying import as_unproven, candidate_of, labels_of, path_within, presented
from tfhoist.findings import Finding, Fix, Repair
from tfhoist.sources import Change
from tfhoist.verify.changes import Watch, edited, watch_of
from tfhoist.verify.judge import Judge
from tfhoist.verify.options import RunOptions
from tfhoist.verify.sandbox import sandbox
from tfhoist.verify.tree import Version
from tfhoist.verify.verdict import Coverage, Trace, Verdict

Redo = Callable[[Collection[str]], Repair]

_JAVA_NOTE = "Not verified: the fixes to Java files, which running the program does not cover."


def keep_verified(
    repair: Repair,
    redo: Redo,
    root: Path | Sequence[Path],
    options: RunOptions,
    seen: Trace | None = None,
) -> tuple[Repair, Verdict]:
    """The part of a repair that may be written, and the verdict on that part.

    `root` is the folder or the paths that were fixed. `redo` plans again with some fixes only.
    `seen` is a trace of the original, for when there is no fix to run.
    """
    changes = [change for change in repair.changes if change.before.is_python]
    paths = [root] if isinstance(root, Path) else root
    if not changes:
        return repair, _without_fixes(repair, seen)
    program = program_for(paths, options, [change.before.path for change in changes])
    watches = _watches(repair, changes, program.root)
    edits = [edited(path_within(c, program.root), c.before, c.after) for c in changes]
    with sandbox(program, options) as box:

        def sieve(without: dict[str, str]) -> _Sieve:
            awaited = (watch for fix in watches if fix not in without for watch in watches[fix])
            judge = Judge(box, Version(program.root), list(dict.fromkeys(awaited)), edits)
            return _Sieve(repair, redo, judge, watches, program.root, without)

        whole = sieve({})
        kept, verdict = whole.sift()
        unsafe = [fix.id for fix in repair.fixes if fix.safety == "unsafe" and fix.id in watches]
        # Waiting for an unsafe fix may have led the run astray, which must not cost the safe ones.
        has_waited = whole.steps > options.steps
        if verdict.verdict == "inconclusive" and has_waited and 0 < len(unsafe) < len(watches):
            why = f"unsafe, and a run that waited for it was inconclusive: {verdict.reason}"
            safe, second = sieve(dict.fromkeys(unsafe, why)).sift()
            if second.holds:
                return safe, second
        return kept, verdict


def _without_fixes(repair: Repair, seen: Trace | None) -> Verdict:
    """There is nothing to compare, but one run may show growth that no rule found."""
    notes = (_JAVA_NOTE,) if repair.changes else ()
    verdict = Verdict("inconclusive", "there is no fix to run", notes=notes, has_candidate=False)
    if seen is None or repair.changes:
        return verdict
    failed = (f"Not traced: {seen.failure}.",) if seen.failure else ()
    return replace(verdict, growing=seen.sites, notes=(*seen.notes, *failed))


class _Sieve:
    def __init__(
        self,
        repair: Repair,
        redo: Redo,
        judge: Judge,
        watches: dict[str, list[Watch]],
        root: Path,
        dropped: dict[str, str],
    ) -> None:
        self._repair, self._redo, self._judge = repair, redo, judge
        self._watches, self._root = watches, root
        self._python = [fix for fix in repair.fixes if fix.id in watches and fix.id not in dropped]
        self._java = [fix.id for fix in repair.fixes if fix.id not in watches]
        self._dropped = dropped
        self._tried: dict[frozenset[str], tuple[Repair, Verdict]] = {}
        self.steps = len(judge.first.steps)

    def sift(self) -> tuple[Repair, Verdict]:
        unproven = [fix for fix in self._python if not self._is_exercised(fix)]
        fixes = [fix for fix in self._python if fix.safety == "safe" or fix not in unproven]
        self._drop(
            set(self._ids(self._python)) - set(self._ids(fixes)), "unsafe, and not exercised"
        )
        repair, verdict = self._try(fixes)
        if verdict.verdict == "different":
            fixes = self._holding([], fixes)
            if any(map(self._is_exercised, fixes)):
                repair, verdict = self._try(fixes)
        missed = [w for fix in unproven for w in self._watches[fix.id]]
        missed = [watch for watch in missed if not self._judge.is_exercised(watch)]
        if verdict.holds and not any(map(self._is_exercised, fixes)):
            verdict = as_unproven(verdict, missed)
        notes = [*verdict.notes, *self._dropped_notes(), *([_JAVA_NOTE] if self._java else [])]
        if not verdict.holds:
            repair = self._redo(self._java)
            return self._with_reasons(repair), replace(verdict, notes=tuple(notes))
        verdict = replace(verdict, notes=tuple(notes), not_exercised=labels_of(missed))
        coverage = Coverage(sum(map(self._is_exercised, fixes)), len(fixes), "fixes")
        verdict = replace(verdict, assumptions=tuple(self._assumptions(repair)), coverage=coverage)
        return self._with_reasons(repair), verdict

    def _ids(self, fixes: Iterable[Fix]) -> list[str]:
        return [fix.id for fix in fixes]

    def _is_exercised(self, fix: Fix) -> bool:
        watches = self._watches[fix.id]
        return bool(watches) and all(map(self._judge.is_exercised, watches))

    def _drop(self, ids: Iterable[str], why: str) -> None:
        self._dropped.update(dict.fromkeys(ids, why))

    def _try(self, fixes: Sequence[Fix]) -> tuple[Repair, Verdict]:
        ids = frozenset(self._ids(fixes))
        if ids not in self._tried:
            is_whole = len(ids) == len(self._watches)
            repair = self._repair if is_whole else self._redo([*ids, *self._java])
            changes = [change for change in repair.changes if change.before.is_python]
            version = Version(
                self._root, {path_within(c, self._root): c.after.data for c in changes}
            )
            verdict = self._judge.verdict(candidate_of(version, changes, self._root))
            self._tried[ids] = repair, presented(verdict, changes, self._root, self._root)
        return self._tried[ids]

    def _holding(self, kept: list[Fix], fixes: list[Fix]) -> list[Fix]:
        """`kept`, and as many of `fixes` as hold together with it, found by halving."""
        verdict = self._try(kept + fixes)[1]
        if verdict.holds:
            return kept + fixes
        if len(fixes) <= 1:
            self._drop(self._ids(fixes), f"rejected by verification: {verdict.reason}")
            return kept
        half = len(fixes) // 2
        return self._holding(self._holding(kept, fixes[:half]), fixes[half:])

    def _dropped_notes(self) -> list[str]:
        return [
            f"Dropped the fix at {', '.join(labels_of(self._watches[fix]))}: {why}."
            for fix, why in self._dropped.items()
        ]

    def _assumptions(self, repair: Repair) -> list[str]:
        reasons = {f.fix_id: f.reason for f in repair.fixed if f.fix == "unsafe"}
        return [
            f"The fix at {', '.join(labels_of(watches))} is unsafe: {reasons[fix]}."
            for fix, watches in self._watches.items()
            if fix in reasons
        ]

    def _with_reasons(self, repair: Repair) -> Repair:
        """A finding whose fix was dropped must not go on offering it."""
        dropped = self._dropped
        reasons = {
            f.fingerprint: dropped[f.fix_id] for f in self._repair.fixed if f.fix_id in dropped
        }

        def explained(finding: Finding) -> Finding:
            reason = reasons.get(finding.fingerprint)
            return replace(finding, fix=None, fix_id=None, reason=reason) if reason else finding

        return replace(repair, left=tuple(map(explained, repair.left)))


def _watches(repair: Repair, changes: Sequence[Change], root: Path) -> dict[str, list[Watch]]:
    """For each fix to Python, the statements that it repairs."""
    by_path = {change.before.path: change for change in changes}
    repeating = {finding.place for finding in repair.fixed if finding.loop}
    watches = {}
    for fix in repair.fixes:
        if touched := [by_path[path] for path in fix.edits if path in by_path]:
            found = [
                watch_of(place, path_within(change, root), change.before, place in repeating)
                for place in fix.places
                if (change := by_path.get(place.path))
            ]
            # A fix may edit only the caller of the function that holds its finding.
            watches[fix.id] = [watch for watch in found if watch] or [
                w for c in touched for w in edited(path_within(c, root), c.before, c.after).watches
            ]
    return watches
