"""The fixes that the bot would propose, with their evidence."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tfhoist.api.fixing import plan_repair
from tfhoist.api.observing import observe
from tfhoist.api.sifting import keep_verified
from tfhoist.findings import Observed, Repair
from tfhoist.sources import Settings
from tfhoist.sources.git import Git
from tfhoist.verify.options import RunOptions
from tfhoist.verify.verdict import Verdict


@dataclass(frozen=True)
class Proposal:
    head: str
    """The commit that was fixed."""
    repair: Repair
    files: Mapping[str, bytes]
    """The new content, by git's name for the file."""
    verdict: Verdict | None

    @property
    def is_inconclusive(self) -> bool:
        return self.verdict is not None and self.verdict.verdict == "inconclusive"


def propose(
    git: Git, head: str, paths: Sequence[Path], settings: Settings, running: RunOptions | None
) -> Proposal:
    tracked = git.entries(head)
    observed: Observed = {}

    def is_tracked(path: Path) -> bool:
        """False in a submodule too, and behind a link that leads out of the checkout."""
        return git.name_of(path) in tracked

    def plan(only: Collection[str] | None) -> Repair:
        whole = plan_repair(paths, settings, only, observed=observed)
        left = tuple(finding for finding in whole.left if is_tracked(finding.place.path))
        errors = tuple(e for e in whole.errors if is_tracked(e.path) or not e.path.is_file())
        return replace(whole, left=left, errors=errors)

    repair, verdict = plan(None), None
    if running and settings.unsafe_fixes and (observed := observe(repair, None, paths, running)):
        repair = plan(None)
    ours = {fix.id for fix in repair.fixes if all(map(is_tracked, fix.edits))}
    if len(ours) < len(repair.fixes):
        repair = plan(ours)
    if running and any(change.before.is_python for change in repair.changes):
        repair, verdict = keep_verified(repair, plan, paths, running)
    files = {str(git.name_of(change.after.path)): change.after.data for change in repair.changes}
    return Proposal(head, repair, files, verdict)
