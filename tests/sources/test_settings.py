"""`[tool.tfhoist]`, the flags over it, and suppression comments."""

from dataclasses import replace

import pytest
from support.files import source_of, write_tree

from tfhoist.errors import TfhoistError
from tfhoist.sources import Settings, load_settings

RULES = ("first-rule", "second-rule")
EVERY_KEY = """\
# caf\xe9
[tool.tfhoist]
select = ["first-rule", "second-rule"]
ignore = ["second-rule"]
exclude = ["old"]
unsafe-fixes = true
target-tf = 2.10
run = "python train.py"
steps = 7
"""


def load(folder, content, **flags):
    return load_settings(write_tree(folder, {"pyproject.toml": content}), RULES, **flags)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \t\n\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_key_is_read_however_the_file_was_saved(encoding, ending, tmp_path):
    settings = load(tmp_path, EVERY_KEY.replace("\n", ending).rstrip().encode(encoding))

    assert replace(settings, installed_tf=None) == Settings(
        RULES, ("second-rule",), ("old",), True, "2.10", "python train.py", 7, tmp_path
    )
    assert [settings.wants(rule) for rule in RULES] == [True, False]


def test_flags_win_over_the_file(tmp_path):
    settings = load(tmp_path, EVERY_KEY, select="second-rule", unsafe_fixes=False, steps=None)

    assert [settings.wants(rule) for rule in RULES] == [False, True]
    assert (settings.unsafe_fixes, settings.steps) == (False, 7)


def test_the_nearest_table_counts_and_the_search_ends_at_the_repository(tmp_path):
    files = {"pyproject.toml": EVERY_KEY, "a/pyproject.toml": "not TOML", "b/.git/HEAD": ""}
    write_tree(tmp_path, files)

    assert load_settings(tmp_path / "a/train.py", RULES).steps == 7
    assert load_settings(tmp_path / "b/train.py", RULES) == Settings()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("unsafe_fixes = true", "unknown setting 'unsafe_fixes'; did you mean 'unsafe-fixes'"),
        ("ignore = ['frist-rule']", "unknown rule 'frist-rule'; did you mean 'first-rule'"),
        ("select = ['E501']", "unknown rule 'E501'; choose from first-rule, second-rule"),
        ("exclude = 3", "exclude must be a list of strings"),
        ("unsafe-fixes = 'no'", "must be true or false"),
        ("target-tf = 'latest'", "must be a TensorFlow release"),
        ("run = ' '", "must be a command"),
        ("steps = 0", "whole number above 0"),
        ("steps = true", "whole number above 0"),
        ("steps 3", "is not valid TOML: .*line 2"),
        ("exclude = ['caf\xe9']", "save it as UTF-8"),
    ],
)
def test_a_mistake_names_the_file_and_the_cure(line, cause, tmp_path):
    with pytest.raises(TfhoistError, match=rf"pyproject\.toml: .*{cause}"):
        load(tmp_path, f"[tool.tfhoist]\n{line}\n".encode("cp1252"))


@pytest.mark.parametrize("heading", ["[tfhoist]", "[tools.tfhoist]", "[tool.TFHoist]"])
def test_a_misspelled_heading_is_not_passed_over(heading, tmp_path):
    with pytest.raises(TfhoistError, match=r"did you mean \[tool\.tfhoist\]"):
        load(tmp_path, f"{heading}\nsteps = 3\n")


def test_a_mistake_in_a_flag_does_not_blame_the_file(tmp_path):
    with pytest.raises(TfhoistError, match=r"^unknown rule 'first'; did you mean 'first-rule'"):
        load(tmp_path, EVERY_KEY, ignore=["second-rule,first"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x  # tfhoist: ignore", {1: None}),
        ("x  #tfhoist:ignore because", {1: None}),
        ("f(\n  x,  # noqa # tfhoist: ignore[a-b, c]\n)", {2: {"a-b", "c"}}),
        ("print x  # tfhoist: ignore [a]", {1: {"a"}}),
        ("x = '# tfhoist: ignore'", {}),
        ("x = '''\n# tfhoist: ignore\n'''", {}),
        ("x  # tfhoist: ignored", {}),
        ("x  # tfhoist: ignore[a", {}),
    ],
)
def test_suppression_comments(text, expected):
    assert source_of(text).suppressions() == expected
