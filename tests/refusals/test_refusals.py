"""Leaks whose obvious fix would change the program. `support.refusals` reads the cases."""

import ast
import re
from pathlib import Path

import pytest
from support.refusals import load_refusals

import tfhoist

TESTS = Path(__file__).parents[1]


def codes_in_source():
    for path in Path(tfhoist.__file__).parent.rglob("*.py"):
        text = path.read_text("utf-8")
        if "planning.refusals import" in text:
            for node in ast.walk(ast.parse(text)):
                is_refusal = isinstance(node, ast.Call) and ast.unparse(node.func) == "Refusal"
                if is_refusal and isinstance(node.args[0], ast.Constant):
                    yield node.args[0].value


@pytest.mark.parametrize("case", load_refusals(), ids=lambda case: case.name)
def test_a_leak_is_left_with_its_reason(case, tmp_path):
    case.write(tmp_path)

    repair = tfhoist.fix(tmp_path, write=False, target_tf=case.target_tf)

    assert not repair.errors
    assert not repair.changes
    reasons = {
        (finding.reason, "assumption" if finding.fix == "unsafe" else finding.reason_code)
        for finding in repair.left
    }
    assert any(found == case.code and case.words in reason for reason, found in reasons), reasons


def test_each_code_has_a_case():
    """A code that needs a run, or a fault of the machine, is asserted in a test of its own."""
    covered = {case.code for case in load_refusals()}
    for path in TESTS.rglob("test_*.py"):
        covered.update(re.findall(r'reason_code == "([\w-]+)"', path.read_text("utf-8")))

    assert set(codes_in_source()) <= covered


def test_the_page_lists_each_code():
    page = (TESTS.parent / "docs" / "refusals.md").read_text("utf-8")

    assert set(re.findall(r"`([a-z]+(?:-\w+)+)`", page)) == set(codes_in_source())
