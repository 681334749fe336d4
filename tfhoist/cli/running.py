"""What the commands that run the user's program share: flags, a progress bar, report files."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from tfhoist.errors import FileError, TfhoistError

if TYPE_CHECKING:
    from tfhoist.verify.options import Progress, RunOptions
    from tfhoist.verify.verdict import Verdict

EXIT_STATUS = {"equivalent": 0, "different": 1, "inconclusive": 3}


class Format(str, Enum):
    text = "text"
    json = "json"


def _flag(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Running the program", **more)


OutputFormat = Annotated[Format, typer.Option("--format", help="How to print the result.")]
Verify = Annotated[bool, _flag("Run both versions, and keep only the fixes that hold.", "--verify")]
Run = Annotated[
    str | None,
    _flag('Your command, such as "python train.py". By default, the entry script.', metavar="CMD"),
]
RunToCheck = Annotated[
    str | None,
    _flag("Also trace this command once, to find and rank what grows.", "--run", metavar="CMD"),
]
Steps = Annotated[int | None, _flag("Passes of the program's loop. By default, 50.", metavar="N")]
Wait = Annotated[
    bool, _flag("Run on after --steps until each changed place has run.", "--wait/--no-wait")
]
Rtol = Annotated[float | None, _flag("Relative tolerance. By default, none.", metavar="X")]
Atol = Annotated[float | None, _flag("Absolute tolerance. By default, none.", metavar="X")]
Timeout = Annotated[float | None, _flag("For each run. By default, 300.", metavar="SECONDS")]
MaxMemory = Annotated[
    int | None, _flag("For each run. By default, 80% of what is free.", metavar="MIB")
]
Devices = Annotated[bool, _flag("Allow GPUs and parallel ops, which may not repeat.", "--devices")]
Reports = Annotated[
    list[Path] | None,
    _flag("Write the verdict to a .html or .md file.", "--report", metavar="FILE"),
]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        from tfhoist.verify.progress import log_lines

        yield log_lines(sys.stderr)
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("Running the {task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("program", total=None)

        def show(name: str, done: int, total: int) -> None:
            bar.update(task, description=name, completed=done, total=max(total, done))

        yield show


def refuse_unused(flags: Mapping[str, object], needed: str = "--verify") -> None:
    """Whoever gives one of these expects a run, and must not get a result without one."""
    for name, value in flags.items():
        if value is not None:
            raise TfhoistError(f"--{name.replace('_', '-')} does nothing without {needed}")


@contextmanager
def options_with_progress(near: Path, **flags: Any) -> Iterator[RunOptions]:
    from tfhoist.api.programs import run_options

    with progress_bar() as progress:
        yield run_options(near, progress=progress, **flags)


def show_verdict(verdict: Verdict | None, stream: TextIO) -> None:
    if verdict:
        from tfhoist.report import diagnostics, verdict_text

        diagnostics.show([[], *verdict_text.verdict_lines(verdict)], stream)


def check_reports(paths: Sequence[Path] | None) -> None:
    """Before the runs, which may take minutes."""
    for path in paths or ():
        if path.suffix not in (".html", ".md"):
            raise FileError(path, "the name of a report must end in .html or .md")
        if not path.parent.is_dir():
            raise FileError(path, "its folder does not exist")


def write_reports(verdict: Verdict, paths: Sequence[Path] | None) -> None:
    from tfhoist.report import verdict_html, verdict_markdown

    for path in paths or ():
        render = verdict_html.render if path.suffix == ".html" else verdict_markdown.render
        try:
            path.write_text(render(verdict), "utf-8", "replace")
        except OSError as error:
            raise FileError(path, f"cannot be written: {error.strerror}") from None
