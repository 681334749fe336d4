"""The report's curves, for the values that a real loss takes."""

import re
from math import inf, nan
from xml.etree import ElementTree

import pytest

from tfhoist.report.charts import line_chart


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 0],
        [-7.5, -7.5, -7.5],
        [0.693147, 0.6931471, 0.693147],
        [1e-12, 3e-12, 2e-12],
        [5e-324, 0, 0],
        [1, 1e30, 1.7e308],
        [nan, 2, 3, inf, 1, -4],
    ],
    ids=str,
)
def test_every_point_lies_inside_the_chart(values):
    curve = list(enumerate(values))

    svg = ElementTree.fromstring(line_chart("Loss", "step", curve, curve))

    drawn = " ".join(path.get("d") for path in svg.iter("path"))
    points = [(float(x), float(y)) for x, y in re.findall(r"[ML] (\S+) (\S+)", drawn)]
    assert len(points) == 2 * sum(abs(value) < inf for value in values)
    assert all(0 <= x <= 480 and 0 <= y <= 300 for x, y in points)


def test_a_loss_that_is_never_a_number_has_no_chart():
    assert line_chart("Loss", "step", [(0, nan), (1, nan)], []) == ""
