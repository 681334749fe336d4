"""`repeated-op`: any other op that is built again while a session lives."""

from __future__ import annotations

from tfhoist.rules.growth import GrowthRule

RULE = GrowthRule(
    "repeated-op",
    precedence=100,
    matches=lambda leak: True,
    advice="Build it once, before the loop, with a placeholder for whatever changes",
)
