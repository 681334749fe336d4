"""What cannot matter to a program does not matter to its patch."""

import ast

import pytest
from support import disguises
from support.corpus import load_cases
from support.refusals import load_refusals

import tfhoist
from tfhoist.analysis import limits

CAPS = [name for name in vars(limits) if name.isupper()]
DISGUISES = [
    disguises.with_comments,
    disguises.with_aliases,
    disguises.with_functions_reversed,
    disguises.with_unrelated_code,
]
each_case = pytest.mark.parametrize("case", load_cases(), ids=lambda case: case.name)


def meanings(case, folder, disguise):
    found = {}
    for path in folder.rglob("*.py"):
        name = path.relative_to(folder)
        is_reordered = disguise is disguises.with_functions_reversed
        original = (case.folder / name).read_text("utf-8") if is_reordered else None
        found[name] = disguises.meaning(path.read_text("utf-8"), original)
    return found


def is_python_3(folder):
    try:
        for path in folder.rglob("*.py"):
            ast.parse(path.read_text("utf-8"))
    except SyntaxError:
        return False
    return True


@each_case
def test_a_disguise_does_not_change_the_patch(case, tmp_path):
    if not is_python_3(case.folder):
        pytest.skip("the disguises need Python 3's parser")
    expected = case.copy_patched(tmp_path / "expected")
    for disguise in DISGUISES:
        folder = case.copy(tmp_path / disguise.__name__)
        for path in folder.rglob("*.py"):
            path.write_text(disguise(path.read_text("utf-8")), "utf-8")

        assert not tfhoist.fix(folder).errors

        found = meanings(case, folder, disguise)
        assert found == meanings(case, expected, disguise), disguise.__name__


@each_case
def test_the_order_of_the_files_does_not_change_the_patch(case, tmp_path):
    folder = case.copy(tmp_path)
    paths = sorted(folder.rglob("*.py"))
    if len(paths) == 1:
        pytest.skip("it has one file")

    def texts(given):
        return [change.after.text for change in tfhoist.fix(given, write=False).changes]

    assert texts(paths[::-1]) == texts(paths)


def assert_no_cap_makes_a_fix_safe(folder, monkeypatch, **settings):
    def safety():
        result = tfhoist.check(folder, **settings)
        assert not result.errors
        return {(f.place.path, f.place.line): f.fix == "safe" for f in result.findings}

    refused = {place for place, is_safe in safety().items() if not is_safe}
    for cap in CAPS if refused else ():
        with monkeypatch.context() as patch:
            patch.setattr(limits, cap, 1)
            assert not refused & {place for place, is_safe in safety().items() if is_safe}, cap


@each_case
def test_no_cap_makes_a_corpus_fix_safe(case, tmp_path, monkeypatch):
    assert_no_cap_makes_a_fix_safe(case.copy(tmp_path), monkeypatch)


@pytest.mark.parametrize("refusal", load_refusals(), ids=lambda refusal: refusal.name)
def test_no_cap_makes_a_refused_fix_safe(refusal, tmp_path, monkeypatch):
    refusal.write(tmp_path)
    assert_no_cap_makes_a_fix_safe(tmp_path, monkeypatch, target_tf=refusal.target_tf)
