"""`tfhoist bot`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tfhoist.cli import options, running, services
from tfhoist.errors import TfhoistError

if TYPE_CHECKING:
    from tfhoist.bot.job import BotOutcome


class ForgeKind(str, Enum):
    github = "github"
    gitlab = "gitlab"


def _where(metavar: str | None, text: str) -> object:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Where the pull request goes")


def bot(
    paths: options.Paths = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the description and the patch. Push nothing.")
    ] = False,
    run: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="Verify with this command. By default, the setting."),
    ] = None,
    steps: running.Steps = None,
    rtol: running.Rtol = None,
    atol: running.Atol = None,
    timeout: running.Timeout = None,
    no_verify: Annotated[
        bool, typer.Option("--no-verify", help="Run no code, even if a command is configured.")
    ] = False,
    unsafe_fixes: Annotated[
        bool | None,
        typer.Option("--unsafe-fixes/--no-unsafe-fixes", help="Propose the unsafe fixes too."),
    ] = None,
    select: options.Select = None,
    ignore: options.Ignore = None,
    exclude: options.Exclude = None,
    target_tf: options.TargetTf = None,
    python: options.Python = None,
    exit_zero: options.ExitZero = False,
    summary_file: options.Summary = None,
    base: Annotated[str | None, _where("NAME", "The branch to fix. By default, this one.")] = None,
    branch: Annotated[
        str | None, _where("NAME", "The bot's own. By default, tfhoist/BASE.")
    ] = None,
    remote: Annotated[str, _where("NAME", "The git remote to push to.")] = "origin",
    forge: Annotated[ForgeKind | None, _where(None, "By default, from CI or the remote.")] = None,
    api_url: Annotated[str | None, _where("URL", "Such as https://HOST/api/v3.")] = None,
    repository: Annotated[str | None, _where("OWNER/NAME", "Its name on GitHub or GitLab.")] = None,
) -> None:
    """Open or update one pull request with the fixes. The token comes from TFHOIST_TOKEN."""
    from tfhoist.api.checking import settings_for
    from tfhoist.api.programs import run_options
    from tfhoist.bot.job import Destination, run_bot
    from tfhoist.bot.secrets import redacted

    paths = paths or [Path()]
    settings = settings_for(
        paths,
        unsafe_fixes=unsafe_fixes,
        select=select or None,
        ignore=ignore or None,
        exclude=exclude or None,
        target_tf=target_tf,
        python=python,
        run=run or None,
    )
    how = run_options(paths[0], run=run or None, steps=steps, rtol=rtol, atol=atol, timeout=timeout)
    verifying = how if how.run and not no_verify else None
    to = Destination(remote, base, branch, forge.value if forge else None, api_url, repository)
    with _workflow_commands_stopped():
        try:
            outcome = run_bot(paths, settings, verifying, None if dry_run else to, _say)
        except TfhoistError as error:
            raise TfhoistError(redacted(str(error)).replace("##[", "## [")) from None
        _report(outcome, dry_run, summary_file)
    raise typer.Exit(_status(outcome, exit_zero))


def _say(text: str) -> None:
    from tfhoist.bot.secrets import redacted

    services.print_utf8(f"{redacted(text)}\n")


def _report(outcome: BotOutcome, dry_run: bool, summary_file: Path | None) -> None:
    from tfhoist.bot.description import page
    from tfhoist.report.markdown import SUMMARY_BYTES, prose
    from tfhoist.sources import unified_diff

    text = page(outcome.proposal, SUMMARY_BYTES) if outcome.proposal else ""
    if text:
        _say(text)
    if dry_run and outcome.proposal:
        for change in outcome.proposal.repair.changes:
            _say(unified_diff(change, Path.cwd()).decode(errors="replace"))
    _say(outcome.message)
    if summary_file:
        services.append_summary(summary_file, f"## tfhoist\n\n{prose(outcome.message)}\n\n{text}")


def _status(outcome: BotOutcome, exit_zero: bool) -> int:
    proposal = outcome.proposal
    if proposal is None:
        return 0
    if proposal.repair.errors:
        return 2
    if proposal.is_inconclusive:
        return 3
    return int((bool(proposal.repair.left) or outcome.is_held_back) and not exit_zero)


@contextmanager
def _workflow_commands_stopped() -> Iterator[None]:
    """GitHub's runner obeys what it reads in the log, and the log quotes the project."""
    key = os.urandom(16).hex() if os.environ.get("GITHUB_ACTIONS") else None
    if key:
        _say(f"::stop-commands::{key}")
    try:
        yield
    finally:
        if key:
            _say(f"::{key}::")
