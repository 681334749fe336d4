"""`repeated-saver`: a new Saver for each save or restore."""

from __future__ import annotations

from tfhoist.catalog.model import Topic
from tfhoist.rules.growth import GrowthRule, builds

RULE = GrowthRule(
    "repeated-saver",
    precedence=30,
    matches=builds(Topic.SAVER),
    advice="Make one Saver before the loop; `max_to_keep=None` keeps every checkpoint",
)
