"""The rule pages agree with the rules, and their examples with the corpus."""

import re
from pathlib import Path

import pytest
from support.corpus import load_case, load_cases

import tfhoist
from tfhoist.rules.reference import RULES

HEADINGS = ["What it finds", "Why it matters", "Example", "Fix safety"]
PYTHON_RULES = [rule for rule in RULES if not rule.name.startswith("java-")]


def lines_of(sources):
    return {line.strip() for source in sources for line in source.splitlines()}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_page_has_the_fixed_headings(rule):
    assert rule.page().startswith(f"# {rule.name}\n\n")
    assert re.findall(r"^## (.*)", rule.page(), re.MULTILINE) == HEADINGS
    assert rule.summary.endswith(".")


def test_each_rule_that_the_corpus_raises_has_a_page_and_the_reverse():
    raised = {rule for case in load_cases() for rule in case.rules}
    assert raised == {rule.name for rule in PYTHON_RULES}


def test_the_rule_table_lists_each_rule():
    table = (Path(__file__).parents[1] / "docs" / "rules.md").read_text("utf-8")
    listed = dict(re.findall(r"^\| \[`([\w-]+)`\]\S+ \| (.*?) \|", table, re.MULTILINE))
    assert listed == {rule.name: rule.summary for rule in RULES}


@pytest.mark.parametrize("rule", PYTHON_RULES, ids=lambda rule: rule.name)
def test_the_example_is_a_corpus_program_and_its_real_fix(rule, tmp_path):
    case = load_case(re.search(r"corpus/(\w+)", rule.page())[1])
    folder = case.copy(tmp_path)
    before = lines_of(path.read_text("utf-8") for path in folder.rglob("*.py"))
    repair = tfhoist.fix(folder, write=False, unsafe_fixes=True)
    after = lines_of(change.after.text for change in repair.changes)
    assert rule.name in case.rules

    language, example = re.search(r"```(diff|python)\n(.*?)```", rule.page(), re.DOTALL).groups()
    for line in example.splitlines():
        mark, code = (line[:1], line[1:]) if language == "diff" else (" ", line)
        assert code.strip() in (after if mark == "+" else before) | {"..."}
