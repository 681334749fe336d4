"""Java and its build files, which bypass the Python analysis."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from tfhoist.errors import FileError
from tfhoist.findings import CheckResult, Repair
from tfhoist.sources import Change, Settings, read_source


def repair_other_languages(paths: Mapping[Path, Settings], only: Collection[str] | None) -> Repair:
    if not paths:
        return Repair()
    from tfhoist import java

    sources, errors = {}, []
    for path in paths:
        try:
            sources[path] = read_source(path)
        except FileError as error:
            errors.append(error)
    findings, offered, failures = java.survey(list(sources.values()))
    findings = [f for f in findings if paths[f.place.path].wants(f.rule)]
    wanted = {f.fix_id for f in findings if f.fix == "safe" or paths[f.place.path].unsafe_fixes}
    fixes = [fix for fix in offered if fix.id in wanted and (only is None or fix.id in only)]
    changes = [
        Change(sources[path], sources[path].edited(edits))
        for fix in fixes
        for path, edits in fix.edits.items()
    ]
    changed = {change.after.path for change in changes}
    left = [finding for finding in findings if finding.place.path not in changed]
    remaining = java.survey([change.after for change in changes])[0]
    left += [f for f in remaining if paths[f.place.path].wants(f.rule)]
    notices = []
    if skipped := java.skipped(list(sources.values())):
        count = "1 Java file was" if len(skipped) == 1 else f"{len(skipped)} Java files were"
        notices.append(
            f"{count} skipped. To include Java, install its parser beside tfhoist: "
            "pip install tree-sitter tree-sitter-java"
        )
    errors += failures
    ids = {fix.id for fix in fixes}
    return Repair(
        tuple(changes),
        tuple(fixes),
        tuple(finding for finding in findings if finding.fix_id in ids),
        tuple(left),
        tuple(errors),
        CheckResult(tuple(findings), tuple(errors), len(paths), tuple(notices)),
    )
