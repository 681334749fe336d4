"""`tfhoist trace`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tfhoist.cli import running


def trace(
    path: Annotated[
        Path, typer.Argument(readable=False, help="The program's folder, or its script.")
    ] = Path(),
    output_format: running.OutputFormat = running.Format.text,
    run: running.Run = None,
    steps: running.Steps = None,
    timeout: running.Timeout = None,
    max_memory: running.MaxMemory = None,
    devices: running.Devices = False,
) -> None:
    """Run a program briefly, and name the lines that grow its graph."""
    import json

    from tfhoist.api import tracing
    from tfhoist.report import diagnostics, verdict_text

    with running.progress_bar() as progress:
        limits = {"timeout": timeout, "max_memory": max_memory, "devices": devices}
        found = tracing.trace(path, run=run, steps=steps, progress=progress, **limits)
    if output_format is running.Format.json:
        print(json.dumps(verdict_text.trace_object(found), indent=2))
    else:
        diagnostics.show(verdict_text.trace_lines(found))
    raise typer.Exit(1 if found.saw_growth else 3 if found.failure else 0)
