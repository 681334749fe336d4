"""A verdict as one page that needs no network and runs no script."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

from tfhoist.report import measurements
from tfhoist.verify.measures import MIB, Measures
from tfhoist.verify.verdict import Verdict

_CHARTS = (
    ("loss", "Loss", "step", 1),
    ("ops", "Ops added again", "step", 1),
    ("rss", "Resident memory, MiB", "step", 1 / MIB),
    ("seconds", "Step time, ms", "step", 1000),
    ("train_graphs", "Live graphs", "train() call", 1),
    ("train_rss", "Resident memory, MiB", "train() call", 1 / MIB),
)
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { font-size: 1.15rem; margin-top: 2rem }
.equivalent { color: #1a7f37 } .different { color: #cf222e } .inconclusive { color: #9a6700 }
.headline { font-size: 1.2rem; margin-top: .25rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #d1d9e0; text-align: right }
th:first-child { text-align: left; font-weight: normal; padding-left: 0 }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr));
          gap: 1rem }
figure { margin: 0 } svg { width: 100%; height: auto }
svg text { font-family: inherit; fill: #59636e } svg > g > rect { fill: none }
pre { background: #f6f8fa; padding: .8rem; overflow-x: auto; font-size: .85rem; border-radius: 6px }
pre span { display: inline-block; min-width: 100% }
.added { background: #dafbe1 } .removed { background: #ffebe9 } .hunk { color: #59636e }
"""


def render(verdict: Verdict) -> str:
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>tfhoist: {verdict.verdict}</title>\n<style>{_STYLE}</style>",
            *_body(verdict),
            "</html>\n",
        ]
    )


def _body(verdict: Verdict) -> Iterator[str]:
    yield f'<h1 class="{verdict.verdict}">{escape(measurements.title(verdict))}</h1>'
    yield f'<p class="headline">{escape(measurements.headline(verdict).replace("->", "→"))}</p>'
    if verdict.command:
        scope = escape(measurements.scope(verdict) or "")
        yield f"<p>Ran <code>{escape(verdict.command)}</code>. {scope}</p>"
    sentences = [*measurements.remarks(verdict), *verdict.assumptions]
    if remarks := [f"<li>{escape(sentence)}</li>" for sentence in sentences]:
        yield f"<ul>{''.join(remarks)}</ul>"
    if verdict.output:
        yield f"<h2>The end of the program's output</h2>\n<pre>{escape(verdict.output)}</pre>"
    if verdict.before and verdict.after:
        yield "<table>\n<tr><th></th><th>Before</th><th>After</th></tr>"
        for row in measurements.rows(verdict.before, verdict.after):
            cells = "".join(f"<td>{escape(cell)}</td>" for cell in row.cells)
            yield f"<tr><th>{row.title.capitalize()}</th>{cells}</tr>"
        yield '</table>\n<h2>Curves</h2>\n<div class="charts">'
        yield from _charts(verdict.before, verdict.after)
        yield "</div>"
    if verdict.patch:
        yield f"<h2>Patch</h2>\n<pre>{_patch(verdict.patch)}</pre>"


def _charts(*sides: Measures) -> Iterator[str]:
    from tfhoist.report.charts import line_chart

    for name, title, across, scale in _CHARTS:
        before, after = ([(x, y * scale) for x, y in side.curves[name]] for side in sides)
        if max(len(before), len(after)) > 1 and (svg := line_chart(title, across, before, after)):
            label = f"{title} by {across}, before and after"
            yield f'<figure role="img" aria-label="{label}">{svg}</figure>'


def _patch(patch: str) -> str:
    kinds = {"+++": "hunk", "---": "hunk", "@": "hunk", "+": "added", "-": "removed"}
    lines = []
    for line in patch.rstrip("\n").split("\n"):
        kind = kinds.get(line[:3]) or kinds.get(line[:1])
        text = escape(line.rstrip("\r"))
        lines.append(f'<span class="{kind}">{text}</span>' if kind else text)
    return "\n".join(lines)
