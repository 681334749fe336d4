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
    repair = tfhoist.fix([folder], unsafe_fixes="unsafe_" in folder.name, target_tf=target_tf)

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


DECODER = """\
import tensorflow.compat.v1 as tf

SIDE = 2


class Picture:
    pass


def decode(names):
    picture, area = Picture(), 2 * 2
    picture.key, record = tf.FixedLengthRecordReader(1 + area).read(names)
    picture.pixels = tf.reshape(tf.decode_raw(record, tf.uint8)[1:], [SIDE, SIDE])
    return picture


def pictures(files):
    picture = decode(tf.train.string_input_producer(files, shuffle=False))
    return tf.train.batch([picture.pixels], 2)
"""
DECODER_TEST = """\
import unittest

import decoder
import tensorflow.compat.v1 as tf
from harness import plain, show


class DecoderTest(unittest.TestCase):
    def test_keys(self):
        with tf.Session() as sess:
            names = tf.FIFOQueue(1, [tf.string], shapes=())
            sess.run(names.enqueue(["pictures"]))
            picture = decoder.decode(names)
            print(plain(sess.run([picture.key, picture.pixels])))


with open("pictures", "wb") as file:
    file.write(bytearray(range(15)))
show(decoder.pictures(["pictures"]))
DecoderTest().test_keys()
"""


@pytest.mark.tensorflow
def test_a_unit_test_keeps_its_queue_and_takes_over_the_read(run, tmp_path):
    shutil.copy(PROGRAMS / "harness.py", tmp_path)
    (tmp_path / "decoder.py").write_text(DECODER)
    (tmp_path / "main.py").write_text(DECODER_TEST)
    printed = run(tmp_path / "main.py")

    repair = tfhoist.fix([tmp_path])

    converted = (tmp_path / "decoder.py").read_text()
    assert not repair.left
    assert "def decode(record, key=None):" in converted
    assert "RECORD_BYTES = 1 + 2 * 2\n" in converted
    assert "record_bytes=decoder.RECORD_BYTES" in (tmp_path / "main.py").read_text()
    assert run(tmp_path / "main.py") == printed
