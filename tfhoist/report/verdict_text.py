"""A verdict or a trace, for the terminal and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tfhoist.report import measurements
from tfhoist.report.diagnostics import Line, counted
from tfhoist.verify.growth import Site
from tfhoist.verify.measures import Measures
from tfhoist.verify.verdict import Trace, Verdict

_STYLES = {"equivalent": "bold green", "different": "bold red", "inconclusive": "bold yellow"}
_MOST_SITES = 20


def verdict_lines(verdict: Verdict) -> Iterator[Line]:
    yield from _output_lines(verdict.output)
    if verdict.before and verdict.after:
        yield from _table(("before", "after"), (verdict.before, verdict.after))
    if scope := measurements.scope(verdict):
        yield [(scope, "")]
    for remark in measurements.remarks(verdict):
        yield [("note", "bold yellow"), (f": {remark}", "")]
    headline = measurements.headline(verdict)
    if not verdict.has_candidate:
        yield [(f"Nothing was verified: {headline}.", "")]
        return
    title = measurements.title(verdict)
    yield [(title, _STYLES.get(title, _STYLES["inconclusive"])), (f": {headline}", "bold")]


def trace_lines(trace: Trace) -> Iterator[Line]:
    yield from _output_lines(trace.output)
    for site in trace.sites[:_MOST_SITES]:
        yield [(measurements.site_place(site), "bold"), (f" {measurements.site_cost(site)}", "red")]
        for stack in site.stacks:
            callers = [f"{f.path}:{f.line} in {f.function}" for f in stack[1:]]
            yield [("    in " + ", called from ".join([stack[0].function, *callers]), "")]
        if site.constants:
            yield [(f"    constants: {', '.join(site.constants)}", "")]
        yield []
    if trace.measures:
        yield from _table(("",), (trace.measures,))
    for note in trace.notes:
        yield [("note", "bold yellow"), (f": {note}", "")]
    if trace.failure:
        yield [("inconclusive", _STYLES["inconclusive"]), (f": {trace.failure}", "bold")]
    elif trace.measures:
        lines = counted(len(trace.sites), "line") if trace.sites else "No line"
        yield [(f"{lines} grew a graph in {counted(trace.measures.steps, 'step')}.", "bold")]


def _output_lines(output: str) -> Iterator[Line]:
    if output:
        yield [("The program's output ends:", "bold")]
        yield from ([("  | ", "blue"), (line.expandtabs(), "")] for line in output.split("\n"))
        yield []


def _table(titles: Sequence[str], sides: Sequence[Measures]) -> Iterator[Line]:
    rows = measurements.rows(*sides)
    first = max(len(row.title) for row in rows)
    widths = [max(len(row.cells[side]) for row in rows) for side in range(len(sides))]
    bars = max(len(spark) for row in rows for spark in row.sparks)
    if any(titles):
        heads = (f"  {t:>{width}} {'':{bars}}" for t, width in zip(titles, widths, strict=True))
        yield [((" " * first + "".join(heads)).rstrip(), "bold")]
    for row in rows:
        line = [(f"{row.title:{first}}", "")]
        for cell, spark, width in zip(row.cells, row.sparks, widths, strict=True):
            line += [(f"  {cell:>{width}}", ""), (f" {spark:{bars}}", "cyan")]
        yield [*line[:-1], (line[-1][0].rstrip(), "cyan")]
    yield []


def verdict_object(verdict: Verdict) -> dict[str, Any]:
    return {
        "verdict": verdict.verdict,
        "reason": verdict.reason,
        "values_compared": verdict.values_compared,
        "before": _measures(verdict.before),
        "after": _measures(verdict.after),
        "not_exercised": verdict.not_exercised,
        "coverage": verdict.coverage
        and {"ran": verdict.coverage.ran, "of": verdict.coverage.total},
        "growing": list(map(_site, verdict.growing)),
        "notes": verdict.notes,
        "output": verdict.output,
        "command": verdict.command,
        "tensorflow": verdict.tensorflow,
    }


def trace_object(trace: Trace) -> dict[str, Any]:
    return {
        "sites": list(map(_site, trace.sites)),
        "measures": _measures(trace.measures),
        "notes": trace.notes,
        "reason": trace.failure,
        "output": trace.output,
    }


def _measures(measures: Measures | None) -> dict[str, Any]:
    """The same keys, with nulls, for a version that did not run."""
    fields = {
        "ops_per_step": "ops",
        "rss_bytes_per_step": "rss",
        "seconds_per_step": "seconds",
        "seconds_gained_per_step": "slowdown",
        "traces_per_step": "traces",
        "graphs_per_step": "graphs",
        "heap_bytes_per_step": "heap",
        "graphs_per_train_call": "graphs_per_train_call",
        "rss_bytes_per_train_call": "rss_per_train_call",
    }
    rates = {key: measures and getattr(measures, name) for key, name in fields.items()}
    return {
        **{key: rate and rate.value for key, rate in rates.items()},
        "noise": {key: rate and rate.noise for key, rate in rates.items()},
        "steps": measures.steps if measures else 0,
        "train_calls": measures.train_calls if measures else 0,
    }


def _site(site: Site) -> dict[str, Any]:
    return {
        "path": site.path,
        "cell": site.cell,
        "line": site.line,
        "ops_per_step": site.ops_per_step,
        "traces_per_step": site.traces_per_step,
        "constants": site.constants,
        "stacks": [[frame._asdict() for frame in stack] for stack in site.stacks],
    }
