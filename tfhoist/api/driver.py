"""The one way from paths to a repair that may be written: plan, observe, plan again, verify."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfhoist.api.checking import Paths, as_paths, settings_for
from tfhoist.api.fixing import plan_repair, write_repair
from tfhoist.api.workers import Pace
from tfhoist.errors import TfhoistError
from tfhoist.findings import Growth, Observed, Repair
from tfhoist.sources import Settings

if TYPE_CHECKING:
    from tfhoist.verify.options import RunOptions
    from tfhoist.verify.verdict import Trace, Verdict


@dataclass(frozen=True)
class FixResult(Repair):
    verdict: Verdict | None = None
    """None if nothing was run."""


@dataclass(frozen=True)
class FixRequest:
    paths: Sequence[Path]
    settings: Settings
    running: RunOptions | None = None
    """How to run the program. Without it, nothing is verified."""
    write: bool = False
    since: str | None = None
    """A git revision: what was there already is neither fixed nor reported."""
    is_ours: Callable[[Path], bool] | None = None
    """Which files may be changed and reported. By default, all in `paths`."""
    runs_without_fixes: bool = True
    """Whether to run the program though there is no fix to compare, to look for growth."""
    pace: Pace = field(default_factory=Pace)


def fix(paths: Paths, *, write: bool = True, verify: bool = False, **keywords: Any) -> FixResult:
    """Apply the safe fixes to these files and folders. Keywords override `[tool.tfhoist]`.

    With `verify`, both versions are run and only the fixes that hold are kept. The keywords of
    `tfhoist.verify`, such as `run` and `timeout`, then apply too.
    """
    from tfhoist.verify.options import RunOptions

    listed = as_paths(paths)
    names = {option.name for option in fields(RunOptions)} - {"run", "steps"}
    options = {name: keywords.pop(name) for name in sorted(names & keywords.keys())}
    settings = settings_for(listed, **keywords)
    running = None
    if verify:
        from tfhoist.api.programs import run_options

        near = listed[0] if listed else Path()
        running = run_options(near, run=settings.run, steps=settings.steps, **options)
    elif options:
        raise TfhoistError(f"{min(options)} does nothing without verify=True")
    return drive(FixRequest(listed, settings, running, write))


def drive(request: FixRequest) -> FixResult:
    news = None
    if request.since is not None:
        from tfhoist.api.since import check_since

        news = check_since(request.since, request.paths, request.settings, request.pace)
    repair, verdict = _Driver(request).verified(news.fix_ids if news else None)
    if request.write:
        repair = write_repair(repair)
    if news:
        repair = news.narrowed(repair)
    return FixResult(**vars(repair), verdict=verdict)


class _Driver:
    def __init__(self, request: FixRequest) -> None:
        self._request = request
        self._observed: Observed = {}
        self._growths: tuple[Growth, ...] = ()

    def verified(self, only: Collection[str] | None) -> tuple[Repair, Verdict | None]:
        request = self._request
        repair = self._plan(only)
        if request.running is None:
            return repair, None
        from tfhoist.api.measuring import growths_in
        from tfhoist.api.observing import observe
        from tfhoist.api.sifting import keep_verified

        running = self._with_interpreter(request.running)
        seen = self._traced(running) if request.runs_without_fixes and not repair.errors else None
        if seen and seen.sites:
            self._growths = growths_in(seen)
            repair = self._plan(only)
        if waiting := self._waiting(repair, only):
            self._observed = observe(repair, waiting, request.paths, running)
        if self._observed:
            repair = self._plan(only)
        has_fixes = any(change.before.is_python for change in repair.changes)
        if has_fixes or (request.runs_without_fixes and request.paths):
            return keep_verified(repair, self._plan, request.paths, running, seen)
        return repair, None

    def _traced(self, running: RunOptions) -> Trace | None:
        """None if there is nothing to run. Verifying says so, if it has a fix to verify."""
        from tfhoist.api.programs import program_for
        from tfhoist.api.tracing import trace_program

        if not self._request.paths:
            return None
        try:
            program = program_for(self._request.paths, running)
        except TfhoistError:
            if running.run:
                raise
            return None
        return trace_program(program, running)

    def _plan(self, only: Collection[str] | None) -> Repair:
        request = self._request
        repair = plan_repair(
            request.paths, request.settings, only, request.pace, self._observed, self._growths
        )
        if (is_ours := request.is_ours) is None:
            return repair
        ours = {fix.id for fix in repair.fixes if all(map(is_ours, fix.edits))}
        if len(ours) < len(repair.fixes):
            repair = plan_repair(
                request.paths, request.settings, ours, request.pace, self._observed, self._growths
            )
        left = tuple(finding for finding in repair.left if is_ours(finding.place.path))
        errors = tuple(e for e in repair.errors if is_ours(e.path) or not e.path.is_file())
        return replace(repair, left=left, errors=errors)

    def _waiting(self, repair: Repair, only: Collection[str] | None) -> set[str]:
        """The findings that a run could give a fix. Such a fix is unsafe, so it must be allowed."""
        return {
            finding.fingerprint
            for finding in repair.left
            if finding.to_observe
            and (only is None or finding.fingerprint in only)
            and self._request.settings.governing(finding.place.path.parent).unsafe_fixes
        }

    def _with_interpreter(self, running: RunOptions) -> RunOptions:
        """With `--python` and no command, that interpreter runs the entry script."""
        python = self._request.settings.python
        if python is None or running.run:
            return running
        from tfhoist.api.programs import program_for

        _, *script = shlex.split(program_for(self._request.paths, running).command)
        return replace(running, run=shlex.join([str(python), *script]))
