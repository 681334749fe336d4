"""An edit changes its own bytes and no others, and its patch applies."""

import ast
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.corpus import CORPUS
from support.files import git, replacing, savings, source_of, write_tree

from tfhoist.errors import FileError
from tfhoist.sources import Change, Edit, read_source, unified_diff

# Each holds `old`, which becomes "new\nmore". The second value is the ending that this takes.
FILES = {
    "crlf": (b"a\r\nold\r\nb\r\n", b"\r\n"),
    "cr": (b"a\rold\rb\r", b"\r"),
    "mixed": (b"a\nold\r\nb\n", b"\r\n"),
    "bom": (b"\xef\xbb\xbfold\n", b"\n"),
    "latin-1": (b"# coding: latin-1\n'caf\xe9'; old\n", b"\n"),
    "gbk": (b"#!/bin/python\n# -*- coding: gbk -*- \xd1\xb5\n'\x81\x5c'; old\n", b"\n"),
    "cp932 twin": (b"# coding: cp932\n'\x87\x90'; old\n", b"\n"),
    "emacs": (b"# -*- coding: utf-8-dos -*-\r\nold\r\n", b"\r\n"),
    "stray byte in a comment": (b"# caf\xe9\nold\n", b"\n"),
    "form feed": (b"\x0c\n\x0ca\nold\n", b"\n"),
    "no final newline": (b"a\r\nold", b"\r\n"),
    "wide text": ("'\xe9\U0001f600\u2028'; old\n".encode(), b"\n"),
    "continuation": (b"a = \\\r\n  old\r\n", b"\r\n"),
}
each_file = pytest.mark.parametrize("kind", FILES)


def changed(source):
    return Change(source, source.edited([replacing(source, "old", "new\nmore")]))


@each_file
def test_only_the_edited_bytes_change(kind):
    data, ending = FILES[kind]

    assert changed(source_of(data)).after.data == data.replace(b"old", b"new" + ending + b"more")


@each_file
def test_the_tree_leads_to_the_users_text(kind):
    source = source_of(FILES[kind][0])
    node = next(n for n in ast.walk(source.parse()) if getattr(n, "id", None) == "old")

    offset = source.offset(node.lineno, node.col_offset)

    assert source.line_text(offset)[source.locate(offset).column - 1 :] == "old"


def apply_with_git(folder, patch):
    git(folder, "apply", stdin=patch)


def apply_with_patch(folder, patch):
    if not shutil.which("patch"):
        pytest.skip("patch is not installed")
    subprocess.run(["patch", "-p1", "--batch"], cwd=folder, input=patch, check=True)


@pytest.mark.parametrize("apply", [apply_with_git, apply_with_patch])
@pytest.mark.parametrize("name", ["a.py", "my models/r\xe9seau 2.py", 'say "a\\b".py'])
def test_patches_apply(apply, name, tmp_path):
    write_tree(tmp_path, {f"{kind}/{name}": data for kind, (data, _) in FILES.items()})
    changes = [changed(read_source(tmp_path / kind / name)) for kind in FILES]

    apply(tmp_path, b"".join(unified_diff(change, tmp_path) for change in changes))

    for change in changes:
        assert change.before.path.read_bytes() == change.after.data


def test_a_patch_names_the_file_behind_a_link(tmp_path):
    write_tree(tmp_path, {"real.py": "old\n"})
    (tmp_path / "link.py").symlink_to("real.py")

    apply_with_git(tmp_path, unified_diff(changed(read_source(tmp_path / "link.py")), tmp_path))

    assert (tmp_path / "link.py").is_symlink()
    assert (tmp_path / "real.py").read_text() == "new\nmore\n"


def test_lines_that_stay_inside_an_edit_keep_their_endings():
    source = source_of(b"a\r\nb\nc\r\nd\n")

    edited = source.edited([Edit(0, len(source.text), "a\nb\nz\nd\n")])

    assert edited.data == b"a\r\nb\nz\r\nd\n"


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([Edit(18, 19, "'\u4e57'")], "cannot be written in latin-1"),
        ([Edit(0, 0, "import a\n")], "coding line"),
        ([Edit(18, 19, "(")], "the fix would break it: syntax error"),
        ([Edit(18, 20, ""), Edit(19, 20, "")], "overlap"),
        ([Edit(18, 99, "")], "outside the text"),
    ],
)
def test_a_harmful_edit_is_refused(edits, cause):
    with pytest.raises(FileError, match=cause):
        source_of("# coding: latin-1\nx\n").edited(edits)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(sorted(CORPUS.glob("*/main.py"))), savings(), st.data())
def test_renaming_in_a_saved_program_gives_the_saved_renamed_program(path, saving, data):
    # Escaped, so that every encoding can hold it. Each saving adds a word of its own.
    clean = source_of(path.read_text("utf-8").encode("ascii", "backslashreplace"))
    saved = source_of(saving.save(clean.text))
    count = sum(isinstance(node, ast.Name) for node in ast.walk(clean.parse()))
    chosen = data.draw(st.sets(st.integers(0, count - 1), min_size=1, max_size=5))

    def renamed(source):
        names = [node for node in ast.walk(source.parse()) if isinstance(node, ast.Name)]
        starts = [source.offset(names[i].lineno, names[i].col_offset) for i in chosen]
        return source.edited(Edit(start, start, "new_") for start in starts)

    assert renamed(saved).data == saving.save(renamed(clean).text)
