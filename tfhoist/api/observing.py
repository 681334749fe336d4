"""Run the original to learn the dtypes and shapes that some placeholders lack."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from tfhoist.api.programs import program_for
from tfhoist.findings import Observed, Operand, Repair, Sightings, TensorType
from tfhoist.sources import Edit, read_source
from tfhoist.verify.changes import Watch
from tfhoist.verify.failures import failure
from tfhoist.verify.options import RunOptions
from tfhoist.verify.sandbox import ProbeMode, sandbox
from tfhoist.verify.tree import Version


def observe(
    repair: Repair, only: Collection[str] | None, paths: Sequence[Path], options: RunOptions
) -> Observed:
    """What the findings that are left wait for. If none waits, nothing is run."""
    left = {finding.fingerprint for finding in repair.left if finding.to_observe}
    wanted = left if only is None else left.intersection(only)
    findings = [finding for finding in repair.original.findings if finding.fingerprint in wanted]
    operands = list(dict.fromkeys(each for finding in findings for each in finding.to_observe))
    if not operands:
        return {}
    program = program_for(paths, options, [operand.path for operand in operands])
    inside = {o.path: o.path.resolve().relative_to(program.root) for o in operands}
    contents = {inside[path]: _marked(path, operands) for path in inside}
    watches = [Watch(inside[o.path], *o.lines, label="", wanted=2) for o in operands]
    with sandbox(program, options) as box:
        version = Version(program.root, contents)
        record = box.run("original, to observe it", version, ProbeMode(), watches)
    is_whole = not record.was_stopped and not failure(record, "")
    passes: dict[str, list[frozenset[TensorType]]] = defaultdict(list)
    for number, operand in enumerate(operands):
        passes[operand.name] += record.operands.get(number, ())
    return {name: Sightings(own, is_whole) for name, own in passes.items()}


def _marked(path: Path, operands: Sequence[Operand]) -> bytes:
    """The file with each operand passed through the probe. No line moves."""
    edits = []
    for number, operand in enumerate(operands):
        if operand.path == path:
            first, last = operand.span
            opening = f"(_tfhoist_operand({number}, {operand.lines}, ("
            edits += [Edit(first, first, opening), Edit(last, last, ")))")]
    return read_source(path).edited(edits).data
