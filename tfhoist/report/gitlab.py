"""A GitLab Code Quality report."""

from __future__ import annotations

import json
from collections.abc import Sequence
from hashlib import sha256

from tfhoist.errors import FileError
from tfhoist.findings import Finding
from tfhoist.report.services import checkout_name, headline, identity, sentence


def render(findings: Sequence[Finding], errors: Sequence[FileError]) -> str:
    return json.dumps([*map(_finding, findings), *map(_error, errors)], indent=2) + "\n"


def _finding(finding: Finding) -> dict[str, object]:
    place = finding.place
    lines = {"begin": place.line, "end": place.end_line} if place.cell is None else {"begin": 1}
    return {
        "description": f"{headline(finding)} {sentence(finding.advice)}",
        "check_name": finding.rule,
        "fingerprint": identity(finding),
        "severity": "major",
        "location": {"path": checkout_name(place.path), "lines": lines},
    }


def _error(error: FileError) -> dict[str, object]:
    name = checkout_name(error.path)
    return {
        "description": f"{name}: {error.message}",
        "check_name": "tfhoist-error",
        "fingerprint": sha256(ascii((name, error.message)).encode()).hexdigest()[:32],
        "severity": "critical",
        "location": {"path": name, "lines": {"begin": 1}},
    }
