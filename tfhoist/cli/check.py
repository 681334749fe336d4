"""`tfhoist check`."""

import sys
from pathlib import Path

import typer

from tfhoist.cli import options, running, services
from tfhoist.errors import TfhoistError


def check(
    paths: options.Paths = None,
    output_format: options.OutputFormat = options.FindingFormat.text,
    select: options.Select = None,
    ignore: options.Ignore = None,
    exclude: options.Exclude = None,
    target_tf: options.TargetTf = None,
    python: options.Python = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    exit_zero: options.ExitZero = False,
    since: options.Since = None,
    summary_file: options.Summary = None,
    run: running.RunToCheck = None,
    steps: running.Steps = None,
    timeout: running.Timeout = None,
    max_memory: running.MaxMemory = None,
    devices: running.Devices = False,
) -> None:
    """Report graph construction that repeats. Change nothing."""
    from tfhoist.api.checking import check_with, settings_for
    from tfhoist.api.workers import Pace
    from tfhoist.report import diagnostics

    flags = {
        "steps": steps,
        "timeout": timeout,
        "max_memory": max_memory,
        "devices": devices or None,
    }
    if run is None:
        running.refuse_unused(flags, "--run")
    elif since is not None:
        raise TfhoistError("--run measures the whole program, so it cannot go with --since")
    paths = paths or [Path()]
    settings = settings_for(
        paths,
        select=select or None,
        ignore=ignore or None,
        exclude=exclude or None,
        target_tf=target_tf,
        python=python,
        cache=not no_cache,
        run=run,
    )
    pace = Pace(jobs, options.progress_line(), exits_next=run is None and since is None)
    has_failed = False
    if run is not None:
        from tfhoist.api.measuring import check_by_running

        with running.options_with_progress(paths[0], run=run, **flags) as chosen:
            result, seen = check_by_running(paths, settings, chosen, pace)
        has_failed = bool(seen.failure)
        diagnostics.show(([(line, "")] for line in seen.output.splitlines()), sys.stderr)
    elif since is None:
        result = check_with(paths, settings, pace)
    else:
        from tfhoist.api.since import check_since

        result = check_since(since, paths, settings, pace).result
    diagnostics.show(diagnostics.error_lines(result.errors, result.notices), sys.stderr)
    if output_format is options.FindingFormat.json:
        import json

        from tfhoist.report.json_report import findings_object

        print(json.dumps(findings_object(result.findings, result.errors, result.notices), indent=2))
    elif output_format in services.FORMATS:
        services.print_report(output_format, result.findings, result.errors)
    else:
        lines = [line for f in result.findings for line in diagnostics.finding_lines(f)]
        has_errors = bool(result.errors)
        summary = diagnostics.check_summary(result.findings, result.files_checked, has_errors)
        diagnostics.show([*lines, summary])
    services.summarize(summary_file, result.findings, result.errors)
    if has_failed and not result.findings and not result.errors:
        raise typer.Exit(running.EXIT_STATUS["inconclusive"])
    raise typer.Exit(2 if result.errors else int(bool(result.findings) and not exit_zero))
