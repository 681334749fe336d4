"""Fix a group again and again, in memory, until nothing more changes."""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tfhoist.analysis.syntax.scopes import Module
from tfhoist.api.grouping import Group
from tfhoist.api.surveying import Survey, load
from tfhoist.errors import FileError
from tfhoist.findings import CheckResult, Finding, Fix, Growth, Observed, Repair
from tfhoist.planning.refusals import Refusal, internal_error
from tfhoist.sources import Change, Edit, Settings, Source

# Each round fixes at least one of the findings that share a statement.
_MAX_ROUNDS = 40


def repair_group(
    group: Group,
    settings: Settings,
    only: Collection[str] | None,
    observed: Observed | None,
    growths: Sequence[Growth] = (),
) -> Repair:
    return _Settling(group, settings, only, observed, growths).repair()


class _Settling:
    def __init__(
        self,
        group: Group,
        settings: Settings,
        only: Collection[str] | None,
        observed: Observed | None,
        growths: Sequence[Growth],
    ) -> None:
        self._group, self._settings, self._only = group, settings, only
        self._observed = observed
        self._modules, self._errors = load(group, growths)
        self._growths = growths
        self._fixes: list[Fix] = []
        self._fixed: list[Finding] = []
        self._failures: dict[str, Refusal] = {}
        self._originals: dict[str, Finding] = {}

    def repair(self) -> Repair:
        before = {path: module.source for path, module in self._modules.items()}
        survey = self._survey(self._group.targets)
        self._errors += survey.errors
        self._originals = {finding.fingerprint: finding for finding in survey.findings}
        original = CheckResult(tuple(survey.findings), (*self._errors,), len(self._group.targets))
        watched = {finding.place.path for finding in survey.findings}
        for _ in range(_MAX_ROUNDS):
            changed = self._apply(survey)
            if not changed:
                break
            watched |= changed
            # Only the collector can free an analysis, and it is off while a group is worked on.
            del survey
            gc.collect(0)
            survey = self._survey(sorted(watched))
            # A fix that waited its turn may reach into files with no finding.
            if any(finding.reason_code == "file-not-given" for finding in survey.findings):
                watched |= {*self._group.targets}
                survey = self._survey(sorted(watched))
        else:
            cause = "the fixes do not settle, so none was made; please report this"
            errors = (*self._errors, FileError(min(changed), cause))
            return Repair(left=original.findings, errors=errors, original=original)
        after = {path: module.source for path, module in self._modules.items()}
        return Repair(
            tuple(Change(old, after[path]) for path, old in before.items() if old != after[path]),
            tuple(self._fixes),
            tuple(self._fixed),
            tuple(map(self._left, survey.findings)),
            tuple(self._errors),
            original,
        )

    def _survey(self, targets: list[Path]) -> Survey:
        fixed = {finding.fingerprint for finding in self._fixed}
        asked = dict.fromkeys(targets)
        return Survey(
            self._group, self._modules, self._settings, asked, fixed, self._observed, self._growths
        )

    def _left(self, finding: Finding) -> Finding:
        if failure := self._failures.get(finding.fix_id or ""):
            return replace(
                finding, fix=None, fix_id=None, reason=str(failure), reason_code=failure.code
            )
        return finding

    def _apply(self, survey: Survey) -> set[Path]:
        fixes = self._wanted(survey)
        try:
            edited = self._edited(_compatible(fixes))
            chosen = _compatible(fixes)
        except FileError:
            chosen = [fix for fix in fixes if self._is_sound_alone(fix)][:1]
            edited = self._edited(chosen)
        ids = {fix.id for fix in chosen}
        found = [f for f in survey.findings if f.fix_id in ids]
        self._fixed += [self._as_first_seen(finding) for finding in found]
        stopped = {growth for finding in found for growth in survey.growth_of[finding.fingerprint]}
        self._growths = [growth for growth in self._growths if growth not in stopped]
        self._fixes += chosen
        self._modules.update({path: Module(source) for path, source in edited.items()})
        return set(edited)

    def _as_first_seen(self, finding: Finding) -> Finding:
        first = self._originals.get(finding.fingerprint, finding)
        return replace(finding, place=first.place, loop=first.loop, chain=first.chain)

    def _wanted(self, survey: Survey) -> list[Fix]:
        plans = {plan: found for plan, found in survey.plans.items() if self._is_wanted(found[0])}
        if not plans:
            return []
        from tfhoist.rewrites import Rewriter

        rewriter = Rewriter(survey.program)
        fixes = []
        for plan, findings in plans.items():
            name, safety = findings[0].fingerprint, findings[0].fix or "safe"
            try:
                edits = rewriter.edits(name, plan)
                self._check_paths(edits)
            except Refusal as refusal:
                self._failures[name] = refusal
            except Exception as error:
                self._failures[name] = internal_error("write the fix", error)
            else:
                places = tuple(self._as_first_seen(finding).place for finding in findings)
                fixes.append(Fix(name, safety, edits, places))
        return [replace(fix, conflicts=rewriter.conflicts(fix.id)) for fix in fixes]

    def _is_wanted(self, finding: Finding) -> bool:
        is_allowed = finding.fix == "safe" or self._settings.unsafe_fixes
        is_chosen = self._only is None or finding.fix_id in self._only
        return is_allowed and is_chosen and finding.fix_id not in self._failures

    def _check_paths(self, paths: Iterable[Path]) -> None:
        for path in set(paths).difference(self._group.targets):
            raise Refusal(
                "file-not-given",
                f"the fix has to change {path.name} too. Give tfhoist that file as well",
            )

    def _is_sound_alone(self, fix: Fix) -> bool:
        try:
            self._edited([fix])
        except FileError as error:
            self._failures[fix.id] = Refusal("unwritable-result", error.message)
        return fix.id not in self._failures

    def _edited(self, fixes: list[Fix]) -> dict[Path, Source]:
        edits: dict[Path, list[Edit]] = defaultdict(list)
        for fix in fixes:
            for path, own in fix.edits.items():
                edits[path] += own
        return {path: self._modules[path].source.edited(own) for path, own in edits.items()}


def _compatible(fixes: list[Fix]) -> list[Fix]:
    chosen: dict[str, Fix] = {}
    for fix in fixes:
        if fix.conflicts.isdisjoint(chosen):
            chosen[fix.id] = fix
    return list(chosen.values())
