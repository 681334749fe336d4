"""`--format json`: one object."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tfhoist.errors import FileError
from tfhoist.findings import Finding, Note, Place
from tfhoist.report.diagnostics import shown_path


def findings_object(
    findings: Iterable[Finding],
    errors: Iterable[FileError],
    notices: Iterable[str],
    fixed: Iterable[Finding] | None = None,
) -> dict[str, Any]:
    report: dict[str, Any] = {
        "findings": list(map(_finding, findings)),
        "errors": [{"path": shown_path(e.path), "message": e.message} for e in errors],
        "notes": list(notices),
    }
    return report if fixed is None else {**report, "fixed": list(map(_finding, fixed))}


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        **_place(finding.place),
        "end_line": finding.place.end_line,
        "end_column": finding.place.end_column,
        "message": finding.message,
        "advice": finding.advice,
        "fix": finding.fix,
        "reason": finding.reason,
        "reason_code": finding.reason_code,
        "loop": finding.loop and _note(finding.loop),
        "chain": list(map(_note, finding.chain)),
        "ops_per_step": finding.ops_per_step,
        "traces_per_step": finding.traces_per_step,
        "fingerprint": finding.fingerprint,
    }


def _place(place: Place) -> dict[str, Any]:
    path = shown_path(place.path)
    return {"path": path, "cell": place.cell, "line": place.line, "column": place.column}


def _note(note: Note) -> dict[str, Any]:
    return {**_place(note.place), "message": note.text}
