"""The rules of the source's layout that the import contracts cannot express."""

import ast
from collections import defaultdict
from pathlib import Path

import tfhoist
from tfhoist.rules.search import python_rules

PACKAGE = Path(tfhoist.__file__).parent
PARTIAL_SEARCHES = {"callers", "references", "carriers", "leading_to"}


def nodes_in(folder, kind):
    for path in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, kind):
                yield f"{path.relative_to(PACKAGE)}:{node.lineno}", node


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for place, node in nodes_in(PACKAGE, ast.ClassDef):
        places[node.name].append(place)

    assert {name: found for name, found in places.items() if len(found) > 1} == {}


def test_a_plan_rests_only_on_complete_searches():
    partial = [
        place
        for folder in ("planning", "rewrites")
        for place, node in nodes_in(PACKAGE / folder, ast.Attribute)
        if node.attr in PARTIAL_SEARCHES and ast.unparse(node.value).endswith("calls")
    ]

    assert partial == []


def test_each_rule_is_in_the_file_that_is_named_for_it():
    for rule in python_rules():
        source = (PACKAGE / "rules" / f"{rule.name.replace('-', '_')}.py").read_text("utf-8")
        assert f'"{rule.name}"' in source
