"""The cache between runs never changes an answer, and spares the work that it should."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.files import as_jupyter_saves, notebook, write_tree

import tfhoist
from tfhoist.api import cache_file, checking, fixing, result_json, surveying
from tfhoist.api.checking import settings_for
from tfhoist.findings import Sightings
from tfhoist.rules import search

HEADER = "import tensorflow as tf\nx = tf.constant(1.0)\nsess = tf.Session()\n"
LEAK = HEADER + "for step in range(100):\n    print(sess.run(tf.square(x)))\n"
HELPER = HEADER + "def score():\n    return sess.run(tf.square(x))\n"
CALLER = "import helper\nfor step in range(100):\n    print(helper.score())\n"
# It leaks on TensorFlow 1, and is plain eager code on TensorFlow 2.
UNDATED = (
    "import tensorflow as tf\nK = tf.keras.backend\nx = K.variable(1.0)\n"
    "for step in range(100):\n    print(K.eval(tf.square(x)))\n"
)
CODE = (
    *(LEAK, HELPER, CALLER, UNDATED, "", "def broken(:\n", "print 'old'\n" + LEAK),
    *(CALLER.replace("100", "  1"), "from helper import *\nwhile True:\n    score()\n"),
)
PINS = ("tensorflow==1.15.0\n", "tensorflow==2.15.0\n", "")
CONTENTS = {
    **dict.fromkeys(["helper.py", "main.py", "lib/helper.py", "lib/use.py", "build/old.py"], CODE),
    "lib/__init__.py": ("",),
    "book.ipynb": [as_jupyter_saves(notebook(text, "def broken(:")) for text in (LEAK, CALLER)],
    **dict.fromkeys(["requirements.txt", "lib/requirements.txt", "requirements/gpu.txt"], PINS),
    "README.md": ("Needs TensorFlow 1.4\n", "Needs TensorFlow 2.9\n"),
    "Dockerfile": ("FROM tensorflow/tensorflow:1.15.5\n", "FROM tensorflow/tensorflow:2.15.0\n"),
    "pyproject.toml": [
        f"[tool.tfhoist]\n{line}\n"
        for line in ("target-tf = '2.15'", "ignore = ['repeated-op']", "exclude = ['lib']")
    ],
    ".gitignore": ("build/\n", "main.py\n"),
}
NAMES = st.sampled_from(list(CONTENTS))
WRITES = st.sampled_from([("write", name, text) for name in CONTENTS for text in CONTENTS[name]])
CHANGES = st.one_of(
    WRITES,
    st.sampled_from([("write", n, t) for n in CONTENTS if ".py" not in n for t in CONTENTS[n]]),
    st.tuples(st.just("delete"), NAMES, st.none()),
    st.tuples(st.just("rename"), NAMES, NAMES.filter(lambda name: name != "pyproject.toml")),
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The cache's folder. The rest of the suite has the cache off."""
    monkeypatch.delenv("TFHOIST_NO_CACHE")
    monkeypatch.setenv("TFHOIST_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def project(tmp_path):
    files = {".git/HEAD": "", "helper.py": HELPER, "main.py": CALLER, "apart.py": LEAK}
    return write_tree(tmp_path / "project", files)


@pytest.fixture
def analysed(monkeypatch):
    """The names of the files that are loaded for analysis."""
    names, load = [], surveying.load

    def counting(group, *rest):
        names.extend(path.name for path in group.imported)
        return load(group, *rest)

    monkeypatch.setattr(surveying, "load", counting)
    return names


def told(result):
    return result.findings, list(map(str, result.errors)), result.files_checked, result.notices


def planned(repair):
    changed = [(change.after.path, change.after.data) for change in repair.changes]
    return changed, repair.fixed, repair.left, list(map(str, repair.errors)), told(repair.original)


def command(project, *arguments, python=()):
    words = [sys.executable, *python, "-m", "tfhoist", *arguments]
    return subprocess.run(words, cwd=project, capture_output=True, text=True)


def change(project, action, name, detail):
    path = project / name
    if action == "write":
        write_tree(project, {name: detail})
        # Neither the time nor, for many of the texts, the size shows the edit.
        os.utime(path, (1, 1))
    elif action == "delete":
        path.unlink(missing_ok=True)
    elif path.exists():
        (project / detail).parent.mkdir(exist_ok=True)
        path.replace(project / detail)


@settings(max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(CHANGES, st.sampled_from([".", ".", "helper.py"])), min_size=4, max_size=8)
)
def test_any_history_gives_the_same_output_with_and_without_it(tmp_path, history):
    project = Path(tempfile.mkdtemp(dir=tmp_path))
    files = {".git/HEAD": "", "helper.py": HELPER, "main.py": CALLER, "lib/use.py": UNDATED}
    write_tree(project, files)
    tfhoist.check(project)
    for step, name in history:
        change(project, *step)
        path = project / name
        assert told(tfhoist.check(path)) == told(tfhoist.check(path, cache=False))
    with_it, without = (tfhoist.fix(project, write=False, cache=on) for on in (True, False))
    assert planned(with_it) == planned(without)
    assert told(tfhoist.check(project)) == told(without.original)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "tensorflow==VERSION"),
        ("src/requirements/gpu.txt", "tensorflow==VERSION"),
        ("environment.yml", "dependencies:\n  - tensorflow=VERSION"),
        ("poetry.lock", '[[package]]\nname = "tensorflow"\nversion = "VERSION"'),
        ("setup.cfg", "install_requires = tensorflow==VERSION"),
        ("docker/Dockerfile", "FROM tensorflow/tensorflow:VERSION"),
        ("README.md", "Needs TensorFlow VERSION"),
        ("pyproject.toml", "[tool.tfhoist]\ntarget-tf = 'VERSION'"),
    ],
)
def test_a_new_pin_gives_a_new_answer(tmp_path, name, text):
    """The project is `src`, and the repository around it has pins too."""
    top = write_tree(tmp_path / "top", {".git/HEAD": "", "src/setup.py": "", "src/a.py": UNDATED})
    answers = []
    for version in ("1.15.0", "2.15.0"):
        write_tree(top, {name: text.replace("VERSION", version)})
        answers.append(told(tfhoist.check(top / "src")))
        assert answers[-1] == told(tfhoist.check(top / "src", cache=False))
    assert answers[0] != answers[1]


def test_a_new_file_that_changes_what_an_import_means_gives_a_new_answer(tmp_path):
    files = {".git/HEAD": "", "one/helper.py": HELPER, "main.py": CALLER}
    project = write_tree(tmp_path / "project", files)
    assert tfhoist.check(project).findings
    write_tree(project, {"two/helper.py": ""})
    assert not tfhoist.check(project).findings


def test_only_the_files_that_are_linked_with_an_edit_are_analysed_again(project, analysed):
    tfhoist.check(project)
    analysed.clear()
    write_tree(project, {"main.py": CALLER + "print('done')\n"})
    assert len(tfhoist.check(project).findings) == 2
    assert analysed == ["helper.py", "main.py"]


@pytest.mark.parametrize("action", ["check", "fix"])
def test_with_nothing_changed_the_analysis_is_not_imported(project, action):
    write_tree(project, {"broken.py": "def broken(:\n"})
    tfhoist.fix(project)
    first = command(project, action)
    again = command(project, action, python=["-X", "importtime"])
    assert (again.returncode, again.stdout) == (2, first.stdout)
    assert "broken.py: syntax error" in again.stderr
    assert "tfhoist.api.snapshot" in again.stderr and "tfhoist.analysis" not in again.stderr


def test_it_can_be_turned_off(project, folder, monkeypatch):
    tfhoist.check(project, cache=False)
    tfhoist.fix(project, write=False, cache=False)
    assert command(project, "check", "--no-cache").returncode == 1
    assert command(project, "fix", "--diff", "--no-cache").returncode == 1
    monkeypatch.setenv("TFHOIST_NO_CACHE", "1")
    tfhoist.check(project)
    assert not folder.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other folders")
def test_it_is_in_the_users_cache_folder_and_never_in_the_project(project, tmp_path, monkeypatch):
    before = sorted(project.rglob("*"))
    monkeypatch.chdir(project)
    monkeypatch.setenv("TFHOIST_CACHE_DIR", "relative")
    tfhoist.check(".")
    monkeypatch.delenv("TFHOIST_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    tfhoist.check(".")
    (file,) = (tmp_path / "user" / "tfhoist").iterdir()
    assert json.loads(file.read_text().partition("\n")[2])
    assert file.stat().st_mode & 0o077 == 0
    assert sorted(project.rglob("*")) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"\xff\0" + data,
        lambda data: data.replace(b'"line":5', b'"line":6'),
    ],
)
def test_a_damaged_file_costs_only_time(project, folder, analysed, damage):
    expected = told(tfhoist.check(project))
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert told(tfhoist.check(project)) == told(tfhoist.check(project)) == expected
    assert analysed.count("apart.py") == 2


def test_a_folder_that_cannot_be_written_costs_only_time(project, folder):
    folder.write_text("a file in its place")
    assert told(tfhoist.check(project)) == told(tfhoist.check(project, cache=False))


def test_runs_at_once_agree_and_leave_one_sound_file(project, folder, analysed, monkeypatch):
    words = [sys.executable, "-m", "tfhoist", "check"]
    runs = [subprocess.Popen(words, cwd=project, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({run.communicate()[0] for run in runs}) == 1
    assert len(list(folder.iterdir())) == 1
    monkeypatch.chdir(project)
    assert len(tfhoist.check(".").findings) == 2 and not analysed


@pytest.mark.parametrize("limit", [("MAX_FILES", 2), ("MAX_FOLDER_BYTES", 5000)])
def test_the_folder_is_bounded_and_other_files_in_it_stay(tmp_path, folder, monkeypatch, limit):
    monkeypatch.setattr(cache_file, *limit)
    write_tree(folder, {"notes.cache": ""})
    for number in range(8):
        tfhoist.check(write_tree(tmp_path / f"p{number}", {"setup.py": LEAK}))
    sizes = [file.stat().st_size for file in folder.iterdir() if file.name != "notes.cache"]
    assert 0 < len(sizes) <= cache_file.MAX_FILES and sum(sizes) <= cache_file.MAX_FOLDER_BYTES
    assert (folder / "notes.cache").exists()


def test_the_file_of_a_project_is_bounded(project, folder, monkeypatch):
    monkeypatch.setattr(cache_file, "MAX_UNUSED_BYTES", 1000)
    sizes = []
    for number in range(10):
        tfhoist.check(write_tree(project, {"apart.py": f"{LEAK}# {number}\n"}))
        sizes.append(next(folder.iterdir()).stat().st_size)
    assert max(sizes) <= sizes[0] + 1100


def test_a_change_of_tfhoists_own_code_gives_a_new_answer(project, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(tfhoist.__file__).parent, tmp_path / "tool" / "tfhoist")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    assert command(project, "check").returncode == 1
    with open(copy / "rules" / "search.py", "a") as file:
        file.write("\n_reported = lambda *arguments: []\n")
    assert command(project, "check").returncode == 0


@pytest.mark.parametrize("failing", [(search, "Search"), (surveying, "Survey")])
def test_an_internal_error_is_not_kept(project, monkeypatch, failing):
    def fail(*arguments):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.delenv("TFHOIST_DEBUG", raising=False)
        owner, name = failing
        patch.setattr(getattr(owner, name), "each_scope" if owner is search else "__init__", fail)
        assert tfhoist.check(project).errors
    assert told(tfhoist.check(project)) == told(tfhoist.check(project, cache=False))


def test_a_finding_whose_plan_failed_is_not_kept(project):
    result = tfhoist.check(project)
    failed = replace(result.findings[0], fix=None, reason_code="internal-error")
    assert result_json.is_repeatable(result)
    assert not result_json.is_repeatable(replace(result, findings=(failed,)))


def test_what_used_a_run_is_not_kept(project, folder):
    seen = {"operand": Sightings([], True)}
    assert fixing.plan_repair([project], settings_for([project]), observed=seen).fixed
    assert not folder.exists()


def test_an_edit_that_is_undone_during_the_run_is_not_kept(project, monkeypatch):
    check_group = checking._check_group

    def while_stashed(group, **rest):
        write_tree(project, {"apart.py": ""})
        try:
            return check_group(group, **rest)
        finally:
            write_tree(project, {"apart.py": LEAK})

    os.utime(project / "apart.py", (1, 1))
    with monkeypatch.context() as patch:
        patch.setattr(checking, "_check_group", while_stashed)
        assert len(tfhoist.check(project).findings) == 1
    assert len(tfhoist.check(project).findings) == 2
