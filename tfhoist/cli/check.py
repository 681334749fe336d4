"""`tfhoist check`."""

import sys
from pathlib import Path

import typer

from tfhoist.cli import options, services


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
) -> None:
    """Report graph construction that repeats. Change nothing."""
    from tfhoist.api.checking import check_with, settings_for
    from tfhoist.api.workers import Pace
    from tfhoist.report import diagnostics

    paths = paths or [Path()]
    settings = settings_for(
        paths,
        select=select or None,
        ignore=ignore or None,
        exclude=exclude or None,
        target_tf=target_tf,
        python=python,
        cache=not no_cache,
    )
    pace = Pace(jobs, options.progress_line())
    if since is None:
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
    raise typer.Exit(2 if result.errors else int(bool(result.findings) and not exit_zero))
