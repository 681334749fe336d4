"""`tfhoist verify`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tfhoist.cli import running


def verify(
    before: Annotated[Path, typer.Argument(readable=False, help="The original: a file or folder.")],
    after: Annotated[Path, typer.Argument(readable=False, help="The new version.")],
    output_format: running.OutputFormat = running.Format.text,
    run: running.Run = None,
    steps: running.Steps = None,
    wait: running.Wait = True,
    rtol: running.Rtol = None,
    atol: running.Atol = None,
    timeout: running.Timeout = None,
    max_memory: running.MaxMemory = None,
    devices: running.Devices = False,
    reports: running.Reports = None,
) -> None:
    """Run two versions of a program briefly, and compare what they compute."""
    import json

    from tfhoist.api import verifying
    from tfhoist.report import diagnostics, verdict_text

    running.check_reports(reports)
    with running.progress_bar() as progress:
        verdict = verifying.verify(
            before,
            after,
            run=run,
            steps=steps,
            wait=wait,
            rtol=rtol,
            atol=atol,
            timeout=timeout,
            max_memory=max_memory,
            devices=devices,
            progress=progress,
        )
    if output_format is running.Format.json:
        print(json.dumps(verdict_text.verdict_object(verdict), indent=2))
    else:
        diagnostics.show(verdict_text.verdict_lines(verdict))
    running.write_reports(verdict, reports)
    raise typer.Exit(running.EXIT_STATUS[verdict.verdict])
