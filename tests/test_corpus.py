"""Each corpus program gets its expected findings and patch, and that patch is right."""

import pytest
from support.corpus import load_cases, read_tree

import tfhoist

each_case = pytest.mark.parametrize("case", load_cases(), ids=lambda case: case.name)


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


@pytest.mark.tensorflow
@each_case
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
