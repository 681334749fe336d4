"""Each corpus program gets its expected findings and patch, and that patch is right."""

import re

import pytest
from support.corpus import CORPUS, load_cases, read_tree

import tfhoist

GROWTH_CASES = [case for case in load_cases() if case.kind != "queue"]
each_case = pytest.mark.parametrize("case", load_cases(), ids=lambda case: case.name)


def test_a_third_of_the_corpus_tempts_a_wrong_change():
    kinds = [case.kind for case in GROWTH_CASES]

    assert len(kinds) >= 50
    assert kinds.count("careful") + kinds.count("clean") >= len(kinds) / 3


def test_the_readme_names_leaking_programs_for_each_reported_kind():
    table = (CORPUS / "README.md").read_text("utf-8").split("\n## ")[1]
    rows = [re.findall(r"`(\w+)`", line) for line in table.splitlines() if "`" in line]
    leaking = {case.name for case in load_cases() if case.kind != "clean"}

    assert len(rows) == 13
    assert {name for row in rows for name in row} <= leaking


@each_case
def test_check_reports_the_expected_rules(case, tmp_path):
    result = tfhoist.check([case.copy(tmp_path)])

    assert not result.errors
    assert sorted(finding.rule for finding in result.findings) == case.rules
    if case.kind == "clean":
        assert not result.findings, "a false alarm"
    else:
        assert result.findings, "a missed leak"


@each_case
def test_fix_writes_the_expected_patch_and_settles(case, tmp_path):
    expected = read_tree(case.copy_patched(tmp_path / "expected"))
    folder = case.copy(tmp_path / "fixed")
    original = read_tree(folder)

    tfhoist.fix([folder])
    assert read_tree(folder) == expected
    tfhoist.fix([folder])
    assert read_tree(folder) == expected, "a second fix changed something"
    if case.kind == "clean":
        assert expected == original


# A queue pipeline does not grow its graph, and its threads decide the order of what it prints.
@pytest.mark.tensorflow
@pytest.mark.parametrize("case", GROWTH_CASES, ids=lambda case: case.name)
def test_the_patch_keeps_results_and_stops_growth(case, runner, tmp_path):
    if case.tensorflow not in (None, runner.major):
        pytest.skip(f"needs TensorFlow {case.tensorflow}, not {runner.version}")

    before = runner.run(case.copy(tmp_path / "before") / "main.py")
    for run in before:
        assert run.error is None, run.error
        assert run.stdout
    if case.kind != "clean":
        assert growth(before) > 0, "the program does not leak"

    after = before
    if case.patch.exists():
        after = runner.run(case.copy_patched(tmp_path / "after") / "main.py")
        for old, new in zip(before, after, strict=True):
            assert new.error is None, new.error
            assert new.stdout == old.stdout
            assert new.files == old.files
    if case.kind == "fix":
        assert growth(after) == 0, "the graph still grows"


def growth(runs):
    short, long = runs
    return long.size - short.size
