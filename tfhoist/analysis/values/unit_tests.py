"""Code that belongs to a unit test."""

from __future__ import annotations

from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.analysis.values.classes import Classes
from tfhoist.catalog import conventions


def is_test(classes: Classes, scope: Scope) -> bool:
    """A unit test goes through a list of cases, and its graph ends with it."""
    for outer in scope.enclosing():
        if outer.is_class:
            lineage = classes.lineage(outer)
            bases = [base for cls in lineage for base in getattr(cls.node, "bases", ())]
            if any(conventions.TEST_CLASS.search(last_name(base)) for base in bases):
                return True
    module = scope.module
    is_named = conventions.TEST_FILE.match(module.source.path.stem)
    return bool(is_named) and any(map(module.mentions, ("pytest", "unittest", "TestCase")))
