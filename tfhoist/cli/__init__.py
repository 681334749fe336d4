"""The commands. Each loads its stages when it runs, so that the others cost nothing."""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Callable, Iterable
from typing import Annotated

import typer

import tfhoist
from tfhoist.cli.bot import bot
from tfhoist.cli.check import check
from tfhoist.cli.explain import explain
from tfhoist.cli.failures import one_line_on_failure
from tfhoist.cli.fix import fix
from tfhoist.cli.trace import trace
from tfhoist.cli.verify import verify

_COMMANDS = (check, fix, verify, trace, bot, explain)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"tfhoist {tfhoist.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find TensorFlow graph construction that repeats at run time, and move it out."""


def _app_with(commands: Iterable[Callable[..., None]]) -> typer.Typer:
    made = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    made.callback()(_options)
    for command in commands:
        made.command()(command)
    return made


app = _app_with(_COMMANDS)


def main() -> None:
    # Start-up makes many objects and no garbage, so the collector would search it in vain.
    gc.set_threshold(200_000)
    # Its last search, as Python exits, would take a tenth of a short run.
    atexit.register(gc.freeze)
    # typer prepares every command that it knows of, whichever one runs.
    named = [command for command in _COMMANDS if [command.__name__] == sys.argv[1:2]]
    with one_line_on_failure():
        _app_with(named or _COMMANDS)(prog_name="tfhoist")
