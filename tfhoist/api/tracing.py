"""`trace`: run one version, and name the lines that grow its graph."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfhoist.api.programs import program_for, run_options
from tfhoist.errors import FileError
from tfhoist.sources import Source, read_source
from tfhoist.verify.failures import failure, output_end
from tfhoist.verify.growth import Site, growing_sites
from tfhoist.verify.measures import measure
from tfhoist.verify.options import RunOptions
from tfhoist.verify.remarks import other_growth
from tfhoist.verify.sandbox import Invocation, ProbeMode, sandbox
from tfhoist.verify.tree import Version
from tfhoist.verify.verdict import Trace


def trace(path: str | os.PathLike[str] = ".", **options: Any) -> Trace:
    """Run the program in a file or a folder. Keywords are those of `RunOptions`."""
    if not os.path.exists(path):
        raise FileError(Path(path), "no such file or folder")
    chosen = run_options(Path(path), **options)
    return trace_program(program_for([Path(path)], chosen), chosen)


def trace_program(program: Invocation, options: RunOptions) -> Trace:
    with sandbox(program, options) as box:
        record = box.run("program", Version(program.root), ProbeMode())
        measures = measure(record)
    problem = failure(record, "the program")
    if not problem and measures.steps < 3:
        problem = "the program repeated no run: give --run the command that trains or predicts"
    return Trace(
        tuple(located(site, program.root) for site in growing_sites(record)),
        measures if measures.steps else None,
        tuple(other_growth(measures, record)),
        problem,
        output_end(record) if problem else "",
    )


def located(site: Site, root: Path, source: Source | None = None) -> Site:
    """With paths that lead from the working folder, and a notebook's own numbering."""

    def shown(path: str) -> str:
        return os.path.relpath(root / path)

    stacks = tuple(tuple(f._replace(path=shown(f.path)) for f in stack) for stack in site.stacks)
    if site.path.endswith(".ipynb"):
        source = source or read_source(root / site.path)
        line, _, cell = source.locate(source.offset(site.line, 0))
        site = replace(site, line=line, cell=cell)
    return replace(site, path=shown(site.path), stacks=stacks)
