"""A SARIF 2.1.0 log, with what GitHub's code scanning requires."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from tfhoist.errors import FileError
from tfhoist.findings import Finding, Place
from tfhoist.report.services import checkout_name, headline, identity, remedy, sentence
from tfhoist.rules.reference import RULES

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(findings: Sequence[Finding], errors: Sequence[FileError]) -> str:
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.summary},
            "help": {"text": rule.page(), "markdown": rule.page()},
            "properties": {"tags": ["performance", "tensorflow"]},
        }
        for rule in RULES
    ]
    failures = [
        {"level": "error", "message": _message(error.message), "locations": [_file(error.path)]}
        for error in errors
    ]
    run = {
        "tool": {"driver": {"name": "tfhoist", "version": version("tfhoist"), "rules": rules}},
        # With false, GitHub rejects the whole upload, and so the findings in all other files.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": failures}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding) for finding in findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(finding: Finding) -> dict[str, object]:
    notes = [note for note in (finding.loop, *finding.chain) if note]
    return {
        "ruleId": finding.rule,
        "level": "warning",
        "message": _message(f"{headline(finding)} {sentence(finding.advice)} {remedy(finding)}"),
        "locations": [_location(finding.place)],
        "relatedLocations": [
            {"id": number, **_location(note.place), "message": _message(note.text)}
            for number, note in enumerate(notes, 1)
        ],
        "partialFingerprints": _fingerprints(finding),
    }


def _fingerprints(finding: Finding) -> dict[str, str]:
    """GitHub follows an alert by `primaryLocationLineHash`, which its upload computes."""
    value = f"{identity(finding)}:1"
    if finding.place.cell is None:
        return {"tfhoist/v1": value}
    # All findings of a notebook stand on its first line, so the upload would give them one hash.
    return {"tfhoist/v1": value, "primaryLocationLineHash": value}


def _location(place: Place) -> dict[str, object]:
    span = (place.line, place.column, place.end_line, place.end_column)
    keys = ("startLine", "startColumn", "endLine", "endColumn")
    region = dict(zip(keys, span if place.cell is None else (1, 1, 1, 1), strict=True))
    return _file(place.path, region=region)


def _file(path: Path, **more: object) -> dict[str, object]:
    return {"physicalLocation": {"artifactLocation": {"uri": quote(checkout_name(path))}, **more}}


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, `{0}` is a placeholder and `[a](b)` is a link."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", text)
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}
