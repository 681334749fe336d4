"""The commands. Each loads its stages when it runs, so that the others cost nothing."""

from __future__ import annotations

import gc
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

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(check)
app.command()(fix)
app.command()(verify)
app.command()(trace)
app.command()(bot)
app.command()(explain)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"tfhoist {tfhoist.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find TensorFlow graph construction that repeats at run time, and move it out."""


def main() -> None:
    # Start-up makes many objects and no garbage, so the collector would search it in vain.
    gc.set_threshold(200_000)
    with one_line_on_failure():
        app(prog_name="tfhoist")
