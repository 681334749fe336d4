"""What `check`, `fix` and `bot` write for a CI service."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tfhoist.cli.options import FindingFormat
from tfhoist.errors import FileError

if TYPE_CHECKING:
    from tfhoist.findings import Finding
    from tfhoist.verify.verdict import Verdict

FORMATS = (FindingFormat.github, FindingFormat.gitlab, FindingFormat.sarif)


def print_report(
    output_format: FindingFormat, findings: Sequence[Finding], errors: Sequence[FileError]
) -> None:
    print_utf8(import_module(f"tfhoist.report.{output_format.value}").render(findings, errors))


def print_utf8(text: str) -> None:
    """The services read UTF-8, whatever the job's locale is."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def summarize(
    path: Path | None,
    findings: Sequence[Finding],
    errors: Sequence[FileError],
    fixed: Sequence[Finding] = (),
    verdict: Verdict | None = None,
) -> None:
    if path is None:
        return
    from tfhoist.report import markdown

    page = markdown.render(findings, errors, fixed)
    if verdict:
        from tfhoist.report import verdict_markdown

        page += f"\n### Verification\n\n{verdict_markdown.render(verdict, with_patch=False)}"
    append_summary(path, page)


def append_summary(path: Path, page: str) -> None:
    try:
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(page)
    except OSError as error:
        raise FileError(path, f"cannot be written: {str(error.strerror).lower()}") from None
