"""The commands on bad files, on large ones, and on files that cannot be written."""

import json
import subprocess
import sys

import pytest
from support.corpus import read_tree
from support.files import as_jupyter_saves, git, notebook, write_tree

import tfhoist

SET_UP = "import tensorflow as tf\nw = tf.Variable(1.0)\nsess = tf.Session()\n"
LOOP = "for step in range(9):\n    print(sess.run(w * 2))\n"
LEAKING = SET_UP + LOOP


def command(folder, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", "tfhoist", *arguments], cwd=folder, capture_output=True
    )
    assert b"Traceback" not in done.stderr
    return done


def leaks(folder):
    result = tfhoist.check([folder])
    assert not result.errors
    return [(finding.place.path.name, finding.place.line) for finding in result.findings]


def test_each_bad_file_gets_one_line_and_the_others_are_fixed(tmp_path):
    bad = {
        "binary.py": b"\0\1\2",
        "broken.ipynb": b"{",
        "deep.py": (LEAKING + "x = " + "w + " * 20_000 + "w\n").encode(),
        "syntax.py": (LEAKING + "def f(:\n").encode(),
    }
    write_tree(tmp_path, {**bad, "good.py": LEAKING})

    done = command(tmp_path, "fix", ".", "missing.py")

    assert done.returncode == 2
    lines = done.stderr.decode().splitlines()
    assert len(lines) == 5
    assert all(any(name in line for line in lines) for name in (*bad, "missing.py"))
    assert bad.items() <= read_tree(tmp_path).items()
    assert not leaks(tmp_path / "good.py")


def test_a_read_only_file_is_an_error_and_its_finding_is_left(tmp_path):
    write_tree(tmp_path, {"locked.py": LEAKING, "open.py": LEAKING})
    (tmp_path / "locked.py").chmod(0o444)

    done = command(tmp_path, "fix", "--format", "json", ".")

    report = json.loads(done.stdout)
    assert done.returncode == 2
    assert [error["message"] for error in report["errors"]] == ["was not written: it is read-only"]
    assert [finding["path"] for finding in report["findings"]] == ["locked.py"]
    assert leaks(tmp_path) == [("locked.py", 5)]


def test_the_printed_patch_holds_the_files_own_bytes(tmp_path):
    data = ("# coding: latin-1\n" + LEAKING.rstrip() + "  # \xe9").replace("\n", "\r\n")
    write_tree(tmp_path, {"mon r\xe9seau/train 2.py": data.encode("latin-1")})

    done = command(tmp_path, "fix", "--diff", ".")
    git(tmp_path, "apply", stdin=done.stdout)

    assert done.returncode == 1
    assert not leaks(tmp_path)


def test_a_mistake_in_the_settings_stops_the_run(tmp_path):
    write_tree(tmp_path, {"a.py": LEAKING, "pyproject.toml": "[tool.tfhoist]\nexlude = ['a.py']"})

    done = command(tmp_path, "fix", ".")

    assert done.returncode == 2
    assert b"did you mean 'exclude'" in done.stderr
    assert (tmp_path / "a.py").read_text() == LEAKING


def test_a_finding_in_a_notebook_names_its_cell(tmp_path):
    write_tree(tmp_path, {"lab.ipynb": as_jupyter_saves(notebook(SET_UP, "%%time\n" + LOOP))})

    (finding,) = json.loads(command(tmp_path, "check", "--format", "json").stdout)["findings"]

    assert (finding["cell"], finding["line"], finding["column"]) == (2, 3, 20)
    assert b"cell 2" in command(tmp_path, "check").stdout


@pytest.mark.parametrize("reader", ["%timeit sess.run(y)", "%%timeit\nsess.run(y)", "!echo {y}"])
def test_what_a_magic_reads_is_not_deleted_as_unused(reader, tmp_path):
    cells = SET_UP, "for step in range(9):\n    y = w * 2\n    sess.run(w)", reader
    write_tree(tmp_path, {"lab.ipynb": as_jupyter_saves(notebook(*cells))})

    assert tfhoist.fix([tmp_path]).original.findings
    assert b"y = w * 2" in (tmp_path / "lab.ipynb").read_bytes()


def test_a_timed_statement_is_fixed_and_stays_timed(tmp_path):
    loop = LOOP.replace("print", "%time print")
    write_tree(tmp_path, {"lab.ipynb": as_jupyter_saves(notebook(SET_UP, loop))})

    assert tfhoist.fix([tmp_path]).fixed
    assert not leaks(tmp_path)
    assert b'"    %time print(sess.run(' in (tmp_path / "lab.ipynb").read_bytes()


def test_an_empty_list_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"a.py": LEAKING}))

    assert tfhoist.fix([]).original.files_checked == 0
    assert (tmp_path / "a.py").read_text() == LEAKING


def test_settings_choose_the_files_and_the_rules(tmp_path):
    write_tree(tmp_path, {"a.py": LEAKING, "old/b.py": LEAKING, "pyproject.toml": ""})
    rule = tfhoist.check([tmp_path]).findings[0].rule

    write_tree(tmp_path, {"pyproject.toml": "[tool.tfhoist]\nexclude = ['old']"})
    assert leaks(tmp_path) == [("a.py", 5)]
    write_tree(tmp_path, {"pyproject.toml": f"[tool.tfhoist]\nignore = ['{rule}']"})
    assert not tfhoist.fix([tmp_path]).changes


@pytest.mark.parametrize("line", range(3))
def test_a_comment_on_any_line_silences_its_statement_alone(line, tmp_path):
    statement = ["    print(sess.run(", "        w * 3", "    ))"]
    statement[line] += "  # tfhoist: ignore"
    silenced = "\n".join(statement) + "\n"
    write_tree(tmp_path, {"a.py": LEAKING + silenced})

    assert leaks(tmp_path) == [("a.py", 5)]
    assert len(tfhoist.fix([tmp_path]).fixed) == 1
    assert (tmp_path / "a.py").read_text().endswith(silenced)


@pytest.mark.parametrize(
    "line",
    [
        "\ffrom r\xe9seau import report",
        "import os; from r\xe9seau import report",
        "from r\xe9seau \\\n    import report",
        "try: from gone import report\nexcept ImportError: from r\xe9seau import report",
    ],
)
def test_an_import_is_followed_however_it_is_laid_out(line, tmp_path):
    caller = f"{SET_UP}{line}\nfor step in range(9):\n    report(sess, w)\n"
    helper = "def report(sess, w):\n    print(sess.run(w * 2))\n"
    write_tree(tmp_path, {"a.py": caller, "r\xe9seau.py": helper})

    assert leaks(tmp_path) == [("r\xe9seau.py", 2)]


def branches(count):
    chain = "".join(f"    elif step == {n}:\n        pass\n" for n in range(count))
    return f"{LEAKING}    if step < 0:\n        pass\n{chain}    else:\n        sess.run(-w)\n"


LARGE = {
    "400 elifs": branches(400),
    "400 terms": LEAKING + "    print(sess.run(w" + " + w" * 400 + "))\n",
    "10,000 lines": LEAKING + "".join(f"x{n} = tf.abs(w)\n" for n in range(10_000)),
    "2,000 strings": LEAKING + "    print(sess.run(-w),\n" + "        'a'\n" * 2_000 + "    )\n",
}


@pytest.mark.parametrize("kind", LARGE)
def test_large_real_code_is_fixed(kind, tmp_path):
    repair = tfhoist.fix([write_tree(tmp_path, {"a.py": LARGE[kind]})])

    assert repair.fixed
    assert not repair.errors
    assert not repair.left
