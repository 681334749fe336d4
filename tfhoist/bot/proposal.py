"""The fixes that the bot would propose, with their evidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfhoist.api.driver import FixRequest, drive
from tfhoist.findings import Repair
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

    def is_tracked(path: Path) -> bool:
        """False in a submodule too, and behind a link that leads out of the checkout."""
        return git.name_of(path) in tracked

    repair = drive(
        FixRequest(paths, settings, running, is_ours=is_tracked, runs_without_fixes=False)
    )
    files = {str(git.name_of(change.after.path)): change.after.data for change in repair.changes}
    return Proposal(head, repair, files, repair.verdict)
