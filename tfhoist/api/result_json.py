"""A `CheckResult` as JSON values for the cache, and back."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from tfhoist.findings import CheckResult, Finding, Note, Operand, Place
from tfhoist.sources.source import MalformedFile

Record = TypeVar("Record")


def is_repeatable(result: CheckResult) -> bool:
    """Whether it follows from the files alone, with no failure of tfhoist or the system in it."""
    return all(isinstance(error, MalformedFile) for error in result.errors) and not any(
        finding.reason_code == "internal-error" for finding in result.findings
    )


def to_json(result: CheckResult) -> Any:
    """None if it would not come back the same."""
    findings = json.loads(json.dumps(list(map(asdict, result.findings)), default=str))
    if tuple(map(_finding, findings)) != result.findings:
        return None
    errors = [[str(error.path), error.message] for error in result.errors]
    return [findings, errors, result.files_checked, list(result.notices)]


def from_json(value: Any) -> CheckResult:
    findings, errors, files_checked, notices = value
    return CheckResult(
        tuple(map(_finding, findings)),
        tuple(MalformedFile(Path(path), message) for path, message in errors),
        files_checked,
        tuple(notices),
    )


def _finding(fields: dict[str, Any]) -> Finding:
    return _made(
        Finding,
        fields,
        place=_place(fields["place"]),
        loop=fields["loop"] and _note(fields["loop"]),
        chain=tuple(map(_note, fields["chain"])),
        to_observe=tuple(map(_operand, fields["to_observe"])),
    )


def _place(fields: dict[str, Any]) -> Place:
    return _made(Place, fields, path=Path(fields["path"]))


def _note(fields: dict[str, Any]) -> Note:
    return _made(Note, fields, place=_place(fields["place"]))


def _operand(fields: dict[str, Any]) -> Operand:
    span, lines = tuple(fields["span"]), tuple(fields["lines"])
    return _made(Operand, fields, path=Path(fields["path"]), span=span, lines=lines)


def _made(kind: type[Record], fields: dict[str, Any], **converted: Any) -> Record:
    return kind(**(fields | converted))
