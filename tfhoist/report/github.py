"""Annotations for GitHub Actions, as workflow commands."""

from __future__ import annotations

from collections.abc import Sequence

from tfhoist.errors import FileError
from tfhoist.findings import Finding
from tfhoist.report.services import checkout_name, explanation

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_MESSAGE, **str.maketrans({":": "%3A", ",": "%2C"})}


def render(findings: Sequence[Finding], errors: Sequence[FileError]) -> str:
    failures = [
        _command("error", error.message, file=checkout_name(error.path), title="tfhoist")
        for error in errors
    ]
    return "".join([*map(_annotation, findings), *failures])


def _annotation(finding: Finding) -> str:
    place = finding.place
    span = {}
    if place.cell is None:
        span = {"line": place.line, "endLine": place.end_line}
        # GitHub takes columns only within one line.
        if place.line == place.end_line:
            span |= {"col": place.column, "endColumn": place.end_column}
    message, title = "\n".join(explanation(finding)), f"tfhoist ({finding.rule})"
    return _command("warning", message, file=checkout_name(place.path), **span, title=title)


def _command(name: str, message: str, **properties: object) -> str:
    listed = ",".join(
        f"{k}={str(value).translate(_IN_PROPERTY)}" for k, value in properties.items()
    )
    return f"::{name} {listed}::{message.translate(_IN_MESSAGE)}\n"
