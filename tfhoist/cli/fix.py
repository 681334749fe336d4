"""`tfhoist fix`."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tfhoist.cli import options, running, services
from tfhoist.cli.failures import naming_what_was_written
from tfhoist.errors import TfhoistError

if TYPE_CHECKING:
    from tfhoist.findings import Repair
    from tfhoist.verify.verdict import Verdict


def fix(
    paths: options.Paths = None,
    diff: Annotated[
        bool, typer.Option("--diff", "--dry-run", help="Print a patch, and write nothing.")
    ] = False,
    unsafe_fixes: Annotated[
        bool | None,
        typer.Option(
            "--unsafe-fixes/--no-unsafe-fixes",
            help="Also apply the fixes that rest on something the source does not show.",
            show_default=False,
        ),
    ] = None,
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
    verify: running.Verify = False,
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
    """Apply the safe fixes, and report what is left."""
    from tfhoist.api.checking import settings_for
    from tfhoist.api.driver import FixRequest, drive
    from tfhoist.api.workers import Pace

    if diff and output_format in services.FORMATS:
        raise TfhoistError(f"--diff prints a patch: use `check --format {output_format.value}`")
    flags = {"run": run, "steps": steps, "rtol": rtol, "atol": atol, "timeout": timeout}
    flags |= {"max_memory": max_memory, "devices": devices or None}
    if not verify:
        running.refuse_unused({**flags, "report": reports or None, "no_wait": not wait or None})
    running.check_reports(reports)
    paths = paths or [Path()]
    settings = settings_for(
        paths,
        select=select or None,
        ignore=ignore or None,
        exclude=exclude or None,
        target_tf=target_tf,
        python=python,
        cache=not no_cache,
        run=run or None,
        unsafe_fixes=unsafe_fixes,
    )
    pace = Pace(jobs, options.progress_line(), exits_next=not verify and since is None)
    request = FixRequest(paths, settings, write=not diff, since=since, pace=pace)
    if verify:
        with running.options_with_progress(paths[0], wait=wait, **flags) as chosen:
            repair = drive(replace(request, running=chosen))
    else:
        repair = drive(request)
    verdict = repair.verdict
    with naming_what_was_written([] if diff else [c.after.path for c in repair.changes]):
        _report(repair, diff, output_format, verdict, settings.unsafe_fixes)
        services.summarize(summary_file, repair.left, repair.errors, repair.fixed, verdict)
        if verdict:
            running.write_reports(verdict, reports)
    is_inconclusive = verdict and verdict.verdict == "inconclusive" and verdict.has_candidate
    if is_inconclusive and not repair.errors:
        raise typer.Exit(running.EXIT_STATUS["inconclusive"])
    is_pending = repair.left or (diff and repair.changes) or (verdict and verdict.growing)
    raise typer.Exit(2 if repair.errors else int(bool(is_pending) and not exit_zero))


def _report(
    repair: Repair,
    diff: bool,
    output_format: options.FindingFormat,
    verdict: Verdict | None,
    allows_unsafe: bool,
) -> None:
    from tfhoist.report import diagnostics
    from tfhoist.sources import unified_diff

    diagnostics.show(diagnostics.error_lines(repair.errors, repair.original.notices), sys.stderr)
    patch = b"".join(unified_diff(change, Path.cwd()) for change in repair.changes if diff)
    if output_format is options.FindingFormat.json:
        import json

        from tfhoist.report.json_report import findings_object

        report = findings_object(repair.left, repair.errors, repair.original.notices, repair.fixed)
        if diff:
            report["patch"] = patch.decode(errors="surrogateescape")
        if verdict:
            from tfhoist.report.verdict_text import verdict_object

            report["verification"] = verdict_object(verdict)
        print(json.dumps(report, indent=2))
        return
    if output_format in services.FORMATS:
        services.print_report(output_format, repair.left, repair.errors)
        running.show_verdict(verdict, sys.stderr)
        return
    # A dry run keeps standard output for the patch alone.
    stream = sys.stderr if diff else sys.stdout
    label = "[*]" if diff else "[fixed]"
    diagnostics.show(
        (line for f in repair.fixed for line in diagnostics.finding_lines(f, label)), stream
    )
    if patch and sys.stdout.isatty():
        diagnostics.show([*diagnostics.patch_lines(patch), []])
    elif patch:
        sys.stdout.buffer.write(patch)
        sys.stdout.buffer.flush()
    left = [line for finding in repair.left for line in diagnostics.finding_lines(finding)]
    diagnostics.show([*left, diagnostics.fix_summary(repair, diff, allows_unsafe)], stream)
    running.show_verdict(verdict, stream)
