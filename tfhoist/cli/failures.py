"""However a command fails, the user gets one line, and learns what was written."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tfhoist.errors import TfhoistError

_MAX_NAMED_FILES = 5


@contextmanager
def one_line_on_failure() -> Iterator[None]:
    """Exit with 2. A traceback would exit with 1, which means that there are findings."""
    try:
        with _as_tfhoist_error():
            yield
    except TfhoistError as error:
        from tfhoist.report.diagnostics import show

        with suppress(OSError):
            show([[("error", "bold red"), (f": {error}", "")]], sys.stderr)
        _drop_unwritable_output()
        sys.exit(2)


@contextmanager
def naming_what_was_written(paths: Sequence[Path]) -> Iterator[None]:
    try:
        with _as_tfhoist_error():
            yield
    except TfhoistError as error:
        from tfhoist.report.diagnostics import shown_path

        names = ", ".join(map(shown_path, paths[:_MAX_NAMED_FILES]))
        if more := len(paths[_MAX_NAMED_FILES:]):
            names += f" and {more} more"
        written = f"The fixes were written to {names}" if paths else "No source file was changed"
        raise TfhoistError(f"{error}. {written}") from None


@contextmanager
def _as_tfhoist_error() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except TfhoistError:
        raise
    except Exception as error:
        if os.environ.get("TFHOIST_DEBUG"):
            import traceback

            traceback.print_exc()
        raise TfhoistError(_cause(error)) from None


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'the output could not be written'}: {error.strerror.lower()}"
    if isinstance(error, MemoryError):
        return "memory ran out"
    return (
        f"tfhoist failed ({type(error).__name__}: {error}). Please report this; "
        "TFHOIST_DEBUG=1 shows the traceback"
    )


def _drop_unwritable_output() -> None:
    """Python would try it again as it exits, complain, and exit with 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
