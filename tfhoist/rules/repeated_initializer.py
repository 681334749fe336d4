"""`repeated-initializer`: an initializer op that is built for each restart or evaluation."""

from __future__ import annotations

from tfhoist.catalog.model import Topic
from tfhoist.rules.growth import GrowthRule, builds

RULE = GrowthRule(
    "repeated-initializer",
    precedence=60,
    matches=builds(Topic.INITIALIZER),
    advice="Build it once, after the last Variable is made, and run it again",
)
