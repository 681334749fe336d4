"""`check`: report what repeats, and change nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tfhoist.api.listing import list_work
from tfhoist.api.other_languages import repair_other_languages
from tfhoist.api.recalling import GroupJob, recalled_or_run
from tfhoist.api.workers import Pace
from tfhoist.errors import FileError
from tfhoist.findings import CheckResult, Finding, Growth
from tfhoist.report.diagnostics import shown_path
from tfhoist.rules.reference import RULES
from tfhoist.sources import Settings, load_settings, read_source
from tfhoist.sources.languages import language_of

if TYPE_CHECKING:
    from tfhoist.api.grouping import Group

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def check(paths: Paths, **settings: object) -> CheckResult:
    """The findings in these files and folders. Keywords override `[tool.tfhoist]`.

    With `cache=False`, the cache between runs is neither read nor written.
    """
    listed = as_paths(paths)
    return check_with(listed, settings_for(listed, **settings))


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def settings_for(paths: list[Path], **overrides: object) -> Settings:
    """The settings nearest to the first path. `governing` gives those of any other file."""
    first = Path(os.path.abspath(paths[0] if paths else "."))
    folder = first if os.path.isdir(first) else first.parent
    return load_settings(folder, [rule.name for rule in RULES], **overrides)


def check_with(
    paths: Iterable[Path],
    settings: Settings,
    pace: Pace | None = None,
    growths: Sequence[Growth] = (),
) -> CheckResult:
    work = list_work(paths, settings)
    others = repair_other_languages(work.other_languages, only=())
    job = GroupJob(
        partial(_check_group, growths=growths),
        as_check=lambda result: result,
        from_check=lambda result: result,
    )
    # What a run showed is in no key of the cache.
    parts = recalled_or_run(job, work.listings, pace or Pace(), settings.cache and not growths)
    return merged([*parts, *work.errors, others.original])


def _check_group(group: Group, growths: Sequence[Growth]) -> CheckResult:
    from tfhoist.api.surveying import Survey, load

    modules, errors = load(group, growths)
    survey = Survey(group, modules, group.settings, dict.fromkeys(group.targets), growths=growths)
    return CheckResult(
        tuple(survey.findings), (*errors, *survey.errors), len(group.targets), notices_of(group)
    )


def notices_of(group: Group) -> tuple[str, ...]:
    """What is passed over in the notebooks that were asked for."""
    notices = []
    for path in group.targets:
        if language_of(path.name) == "notebook":
            with suppress(FileError):
                notices += [f"{shown_path(path)}: {text}" for text in read_source(path).notices]
    return tuple(notices)


def merged(parts: Iterable[CheckResult | FileError]) -> CheckResult:
    results = [CheckResult((), (p,), 0) if isinstance(p, FileError) else p for p in parts]
    return CheckResult(
        in_order(finding for result in results for finding in result.findings),
        tuple(sorted((error for result in results for error in result.errors), key=str)),
        sum(result.files_checked for result in results),
        tuple(sorted(notice for result in results for notice in result.notices)),
    )


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """What a run has confirmed comes first, the worst first. The rest goes by place."""

    def position(finding: Finding) -> tuple[float, float, Path, int, int, int]:
        place = finding.place
        cost = -(finding.ops_per_step or 0), -(finding.traces_per_step or 0)
        return *cost, place.path, place.cell or 0, place.line, place.column

    return tuple(sorted(findings, key=position))
