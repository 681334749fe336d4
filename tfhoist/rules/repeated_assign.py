"""`repeated-assign`: an assign op that is built for each new value of a Variable."""

from __future__ import annotations

from tfhoist.catalog.model import Topic
from tfhoist.rules.growth import GrowthRule, builds

RULE = GrowthRule(
    "repeated-assign",
    precedence=70,
    matches=builds(Topic.ASSIGN),
    advice="Build one assign on a placeholder before the loop, and feed it the value",
)
