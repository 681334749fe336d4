"""`repeated-dataset`: a Dataset, an iterator or its `get_next` op that is built again."""

from __future__ import annotations

from tfhoist.catalog.model import Topic
from tfhoist.rules.growth import GrowthRule, builds

RULE = GrowthRule(
    "repeated-dataset",
    precedence=50,
    matches=builds(Topic.DATASET),
    advice="Build one Dataset on placeholders, with an initializable iterator",
)
