"""A verdict as Markdown, for a pull request."""

from __future__ import annotations

from tfhoist.report import measurements
from tfhoist.report.markdown import code, code_block, prose
from tfhoist.verify.verdict import Verdict


def render(verdict: Verdict, with_patch: bool = True) -> str:
    headline = measurements.headline(verdict)
    title = measurements.title(verdict).capitalize()
    # When it holds, the headline is all our own words.
    parts = [f"**{title}:** {headline if verdict.holds else prose(headline)}"]
    if verdict.before and verdict.after:
        table = ["| | Before | | After | |", "|---|--:|---|--:|---|"]
        for row in measurements.rows(verdict.before, verdict.after):
            cells = [text for pair in zip(row.cells, row.sparks, strict=True) for text in pair]
            table.append(f"| {' | '.join([row.title.capitalize(), *cells])} |")
        parts.append("\n".join(table))
    if verdict.command:
        parts.append(f"Ran {code(verdict.command)}. {prose(measurements.scope(verdict) or '')}")
    remarks = [*measurements.remarks(verdict), *(verdict.assumptions if with_patch else ())]
    parts.append("\n".join(f"- {prose(remark)}" for remark in remarks))
    if verdict.output:
        parts += ["The program's output ends:", code_block(verdict.output)]
    if with_patch and verdict.patch:
        parts.append(code_block(verdict.patch).replace("text\n", "diff\n", 1))
    return "\n\n".join(part.rstrip() for part in parts if part) + "\n"
