"""The arguments that `check` and `fix` share."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer


class FindingFormat(str, Enum):
    text = "text"
    json = "json"
    github = "github"
    gitlab = "gitlab"
    sarif = "sarif"


Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="PATH...", readable=False, help="Files and folders. By default, this folder."
    ),
]
OutputFormat = Annotated[FindingFormat, typer.Option("--format", help="How to print the findings.")]
Select = Annotated[list[str] | None, typer.Option(metavar="RULE", help="Report only these rules.")]
Ignore = Annotated[list[str] | None, typer.Option(metavar="RULE", help="Skip these rules.")]
Exclude = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Skip these paths, written as in .gitignore."),
]
TargetTf = Annotated[
    str | None,
    typer.Option(metavar="RELEASE", help="The TensorFlow that the code runs on, such as 1.15."),
]
Python = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Take the TensorFlow release from this interpreter."),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="Processes. By default, one a core."),
]
NoCache = Annotated[
    bool, typer.Option("--no-cache", help="Neither read nor write the cache between runs.")
]
ExitZero = Annotated[
    bool, typer.Option("--exit-zero", help="Exit with 0 though findings or changes remain.")
]
Since = Annotated[
    str | None,
    typer.Option(
        metavar="REV", help="Take only the findings that came in since this git revision."
    ),
]
Summary = Annotated[
    Path | None,
    typer.Option("--summary", metavar="FILE", help="Append a summary in Markdown to this file."),
]

_QUIET_SECONDS = 1.0


def progress_line() -> Callable[[int, int], None] | None:
    """Shows a count of files on a terminal, once a run has turned out to be long."""
    began = time.monotonic()

    def show(done: int, total: int) -> None:
        if time.monotonic() - began > _QUIET_SECONDS:
            text = f"{done:,} of {total:,} files" if done < total else ""
            print(f"\r{text:<32}\r", end="", file=sys.stderr, flush=True)

    return show if sys.stderr.isatty() else None
