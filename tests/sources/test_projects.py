"""Which settings govern a file, and which files bear on it."""

import pytest
from support.checkout import LEAK
from support.corpus import read_tree
from support.files import as_jupyter_saves, notebook, write_tree

import tfhoist

HELPER = """\
import tensorflow as tf
def total(sess, x):
    return sess.run(tf.reduce_sum(x))
"""
CALLER = """\
import tensorflow as tf
from helper import total
x, sess = tf.Variable([1.0]), tf.Session()
for step in range(99):
    total(sess, x)
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {".git/HEAD": ""}))


def table(*lines):
    return "\n".join(["[tool.tfhoist]", *lines, ""])


def places(findings, root):
    return [finding.place.path.relative_to(root).as_posix() for finding in findings]


@pytest.mark.parametrize("paths", [["."], ["quiet", "loud", "top.py"], ["top.py", "loud", "quiet"]])
def test_each_file_is_governed_by_its_own_nearest_table(paths, tmp_path):
    names = ("top.py", "quiet/a.py", "loud/a.py", "loud/vendor/a.py")
    write_tree(tmp_path, dict.fromkeys(names, LEAK))
    tables = {
        "quiet/pyproject.toml": table('ignore = ["repeated-op"]'),
        "loud/pyproject.toml": table('exclude = ["/vendor"]'),
    }
    write_tree(tmp_path, tables)

    assert places(tfhoist.check(paths).findings, tmp_path) == ["loud/a.py", "top.py"]
    assert len(tfhoist.check(paths, select="repeated-op").findings) == 3
    tfhoist.fix(paths)
    assert [(tmp_path / name).read_text() == LEAK for name in names] == [False, True, False, True]


def test_a_folder_with_a_faulty_table_is_named_and_left_alone(tmp_path):
    files = {"a.py": LEAK, "sub/a.py": LEAK, "sub/pyproject.toml": table('exlude = ["a.py"]')}
    write_tree(tmp_path, files)

    repair = tfhoist.fix(".")

    assert [error.path for error in repair.errors] == [tmp_path / "sub/pyproject.toml"]
    assert places(repair.fixed, tmp_path) == ["a.py"]


@pytest.mark.parametrize(
    "hiding", [{".gitignore": "lib/"}, {"pyproject.toml": table('exclude = ["lib"]')}]
)
def test_code_that_is_passed_over_is_a_caller_and_is_not_changed(hiding, tmp_path):
    write_tree(tmp_path, {"helper.py": HELPER, "lib/loop.py": CALLER, "lib/a.py": LEAK, **hiding})
    before = read_tree(tmp_path / "lib")

    (finding,) = tfhoist.check(".").findings
    tfhoist.fix(".")

    assert (finding.place.path.name, finding.loop.place.path.name) == ("helper.py", "loop.py")
    assert read_tree(tmp_path / "lib") == before


def test_an_ignored_copy_does_not_hide_the_module_that_it_copies(tmp_path):
    files = {"tools/helper.py": HELPER, "build/helper.py": HELPER, "main.py": CALLER}
    write_tree(tmp_path, {**files, ".gitignore": "build/"})

    assert places(tfhoist.check(".").findings, tmp_path) == ["tools/helper.py"]


def test_a_broken_cell_costs_only_that_cell(tmp_path):
    setup, loop = LEAK.split("with")
    cells = notebook(setup, "depth = <fill this in>", f"with{loop}")
    write_tree(tmp_path, {"lab.ipynb": as_jupyter_saves(cells)})

    repair = tfhoist.fix(".")

    assert ([finding.place.cell for finding in repair.fixed], repair.errors) == ([3], ())
    assert repair.original.notices == tfhoist.check(".").notices
    assert repair.original.notices == (
        "lab.ipynb: a cell was skipped: syntax error: invalid syntax (cell 2, line 1)",
    )
