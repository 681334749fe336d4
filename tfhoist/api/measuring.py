"""Let one run of the program add to the findings: `check --run`, and `fix --verify`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from tfhoist.api.checking import check_with
from tfhoist.api.programs import program_for
from tfhoist.api.tracing import trace_program
from tfhoist.api.workers import Pace
from tfhoist.errors import FileError
from tfhoist.findings import CheckResult, Growth, Note, Place, TracedLine
from tfhoist.sources import Settings, Source, read_source
from tfhoist.verify.options import RunOptions
from tfhoist.verify.verdict import Trace


def check_by_running(
    paths: Sequence[Path], settings: Settings, options: RunOptions, pace: Pace | None = None
) -> tuple[CheckResult, Trace]:
    seen = trace_program(program_for(paths, options), options)
    result = check_with(paths, settings, pace, growths_in(seen))
    failed = [f"The run may have missed some growth: {seen.failure}."] if seen.failure else []
    return replace(result, notices=(*result.notices, *seen.notes, *failed)), seen


def growths_in(seen: Trace) -> tuple[Growth, ...]:
    return tuple(_growths(seen))


def _growths(seen: Trace) -> Iterator[Growth]:
    source_at = cache(lambda path: read_source(Path(os.path.abspath(path))))
    for site in seen.sites:
        # A file that the program wrote while it ran is not the project's.
        with suppress(FileError):
            routes = tuple(
                tuple(_line(source_at(frame.path), frame.line) for frame in stack)
                for stack in site.stacks
            )
            stack = site.stacks[0]
            chain = [
                Note(_place(source_at(outer.path), outer.line), f"calls `{inner.function}`")
                for inner, outer in pairwise(stack)
            ]
            yield Growth(site.ops_per_step, site.traces_per_step, routes, tuple(reversed(chain)))


def _line(source: Source, number: int) -> TracedLine:
    code = "".join(source.text.split("\n")[number - 1 : number])
    return TracedLine(source.path, number, code.strip())


def _place(source: Source, number: int) -> Place:
    offset = source.offset(number, 0)
    line, _, cell = source.locate(offset)
    text = source.line_text(offset)
    column = len(text) - len(text.lstrip()) + 1
    return Place(source.path, line, column, line, len(text.rstrip()) + 1, cell, text)
