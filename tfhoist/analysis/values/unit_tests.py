"""Code that belongs to a unit test."""

from __future__ import annotations

from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.analysis.values.classes import Classes
from tfhoist.catalog import conventions

_FRAMEWORKS = ("pytest", "unittest", "TestCase", "absltest", "nose")


def is_test(classes: Classes, scope: Scope) -> bool:
    """A unit test goes through a list of cases, and its graph ends with it."""
    for outer in scope.enclosing():
        if "fixture" in outer.decorator_names:
            return True
        if outer.is_class:
            lineage = classes.lineage(outer)
            bases = [base for cls in lineage for base in getattr(cls.node, "bases", ())]
            if any(conventions.TEST_CLASS.search(last_name(base)) for base in bases):
                return True
            if conventions.TEST_CLASS.search(outer.name) and _asserts(outer):
                return True
    module = scope.module
    path = module.source.path
    if not conventions.TEST_FILE.match(path.stem):
        return False
    # Research code has scripts such as `test_model.py`, which evaluate a model.
    return path.parent.name == "tests" or not module.imported_words.isdisjoint(_FRAMEWORKS)


def _asserts(cls: Scope) -> bool:
    """Whether it calls `self.assertEqual` or the like, as a mixin of test cases does."""
    names = (name for method in cls.body.children for name in method.body.attributes)
    return any(name.startswith("assert") and name[len("assert") :][:1].isupper() for name in names)
