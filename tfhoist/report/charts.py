"""Curves from before and after a fix, as an SVG element for a page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from xml.etree import ElementTree

import leather

Curve = Sequence[tuple[float, float]]

_WIDTH, _HEIGHT = 480, 300
_LINES = (("before", "#d55e00", None, 3), ("after", "#0072b2", "7 4", 2))
# leather's own ticks suit numbers of ordinary size, and a loss may vanish or explode.
_PLAIN_EXPONENTS = range(-2, 7)


def line_chart(title: str, across: str, before: Curve, after: Curve) -> str:
    """A value that is not finite leaves a gap. Without any other, there is no chart."""
    points = [*before, *after]
    values = [y for _, y in points if math.isfinite(y)]
    if not values:
        return ""
    exponent = math.floor(math.log10(max(map(abs, values)) or 1))
    unit = 1.0 if exponent in _PLAIN_EXPONENTS else 10.0 ** max(exponent, -300)
    chart = leather.Chart(title if unit == 1 else f"{title}, in units of {unit:.0e}")
    chart.add_x_scale(*_domain([x for x, _ in points]))
    chart.add_y_scale(*_domain([y / unit for y in values]))
    chart.add_x_axis(name=across, tick_formatter=_whole_tick)
    chart.add_y_axis(tick_formatter=lambda value, *_: f"{float(value):,.8g}")
    for curve, (name, colour, dashes, width) in zip((before, after), _LINES, strict=True):
        if any(math.isfinite(y) for _, y in curve):
            data = [(x, y / unit if math.isfinite(y) else None) for x, y in curve]
            chart.add_line(
                data, name=name, stroke_color=colour, width=width, stroke_dasharray=dashes
            )
    drawing = ElementTree.tostring(chart.to_svg_group(_WIDTH, _HEIGHT), encoding="unicode")
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}">{drawing}</svg>'


def _domain(values: Sequence[float]) -> tuple[float, float]:
    """A level line gets some room around it."""
    low, high = min(values), max(values)
    if math.isclose(low, high, rel_tol=1e-5):
        room = abs(high) / 10
        return low - room, high + (room or 1)
    return low, high


def _whole_tick(value: float, *_: int) -> str:
    return f"{int(value):,}" if value == int(value) else " "
