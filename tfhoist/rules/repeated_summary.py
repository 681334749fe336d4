"""`repeated-summary`: a summary op, or `merge_all`, that is built on each step."""

from __future__ import annotations

from tfhoist.catalog.model import Topic
from tfhoist.rules.growth import GrowthRule, builds

RULE = GrowthRule(
    "repeated-summary",
    precedence=40,
    matches=builds(Topic.SUMMARY),
    advice="Build one summary op before the loop, or write a `tf.Summary` directly",
)
