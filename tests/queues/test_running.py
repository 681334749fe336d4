"""Converted pipelines print what their queues printed, on real TensorFlow, and hold no queue."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.corpus import load_case, load_cases

import tfhoist

PROGRAMS = Path(__file__).with_name("programs")
NAMES = sorted(path.stem for path in PROGRAMS.glob("*.py") if path.stem != "harness")
CASES = [case for case in load_cases() if case.kind == "queue"]
OLD_TARGETS = {"tf1_endless_padding": "1.4"}
PYTHON27 = os.environ.get("TFHOIST_TEST_PYTHON27")
# It runs on Python 2.7 too.
OBSERVER = """\
import os, re, runpy
import tensorflow as tf

graphs, construct = [], tf.Graph.__init__
tf.Graph.__init__ = lambda graph: graphs.append(graph) or construct(graph)
runpy.run_path(os.path.join(os.path.dirname(__file__), "main.py"), run_name="__main__")
types = [op.type for graph in graphs if type(graph) is tf.Graph for op in graph.get_operations()]
print(len([name for name in types if re.search("Queue|Reader|SparseTensorsMap", name)]))
"""


def compare(folder, run, target_tf=None):
    observer = folder.with_name("observed") / "observer.py"

    def observe():
        shutil.copytree(folder, observer.parent, dirs_exist_ok=True)
        observer.write_text(OBSERVER)
        *printed, queue_ops = run(observer).splitlines()
        return printed, int(queue_ops)

    printed, queue_ops = observe()
    repair = tfhoist.fix(
        [folder], unsafe_fixes=folder.name.startswith("unsafe_"), target_tf=target_tf
    )

    assert printed
    assert queue_ops
    assert not repair.errors
    assert [finding.reason for finding in repair.left] == []
    assert observe() == (printed, 0)


@pytest.fixture
def run(runner):
    def run(script):
        (result,) = runner.run(script, [4])
        assert result.error is None, result.error
        return result.stdout

    return run


def test_the_corpus_has_fifteen_pipelines():
    assert len(CASES) >= 15


@pytest.mark.tensorflow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_corpus_pipeline(case, runner, run, tmp_path):
    if case.tensorflow not in (None, runner.major):
        pytest.skip(f"needs TensorFlow {case.tensorflow}, not {runner.version}")
    compare(case.copy(tmp_path), run)


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", NAMES)
def test_a_shape_of_pipeline(name, runner, run, tmp_path):
    if name.startswith("tf1_") and runner.major != "1":
        pytest.skip("needs tf.contrib")
    folder = tmp_path / name
    folder.mkdir()
    shutil.copy(PROGRAMS / "harness.py", folder)
    shutil.copy(PROGRAMS / f"{name}.py", folder / "main.py")
    compare(folder, run, OLD_TARGETS.get(name))


@pytest.mark.skipif(not PYTHON27, reason="TFHOIST_TEST_PYTHON27 is not set")
def test_sparse_batches_on_1_4(tmp_path):
    def run(script):
        done = subprocess.run([PYTHON27, script], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    compare(load_case("queue_python2_sparse").copy(tmp_path), run)
