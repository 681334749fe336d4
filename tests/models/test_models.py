"""A model for each trial or request. What is left alone is in tests/refusals/models.txt."""

from pathlib import Path

import pytest
from support.snippets import Snippets

import tfhoist

PREAMBLE = """\
import os

import numpy as np
import tensorflow as tf
from tensorflow import keras

STEPS = int(os.environ["STEPS"])
X, Y = np.eye(2, dtype="float32"), np.ones((2, 1), "float32")
"""
TARGETS = {"1": "1.15", "2": "2.22"}
COUNT_OPS = "print(len(tf.compat.v1.get_default_graph().get_operations()))\n"


def programs():
    text = Path(__file__).with_name("programs.txt").read_text("utf-8")
    for case in f"\n{text}".split("\n== ")[1:]:
        title, _, body = case.partition("\n")
        heading, _, name = title.partition(": ")
        safety, _, major = heading.split()
        code, _, piece = body.partition("\n--\n")
        yield pytest.param(safety, major, code + "\n", piece, id=name.replace(" ", "-"))


each_program = pytest.mark.parametrize(("safety", "major", "code", "piece"), list(programs()))


@each_program
def test_the_patch(safety, major, code, piece, tmp_path):
    snippets, target = Snippets(tmp_path), TARGETS[major]

    findings = snippets.findings(code, PREAMBLE, target_tf=target)
    assert [finding.fix for finding in findings] == [safety], [f.reason for f in findings]
    assert piece in snippets.fixed(code, PREAMBLE, target_tf=target, unsafe_fixes=True)
    assert not tfhoist.check(tmp_path, target_tf=target).findings


@pytest.mark.tensorflow
@each_program
def test_it_prints_the_same_and_stops_growing(safety, major, code, piece, runner, tmp_path):
    if major != runner.major:
        pytest.skip(f"needs TensorFlow {major}")
    script = Snippets(tmp_path).write(code + COUNT_OPS, PREAMBLE)

    before = runner.run(script, (4, 6))
    tfhoist.fix(tmp_path, target_tf=TARGETS[major], unsafe_fixes=True)
    after = runner.run(script, (4, 6))

    assert [run.error for run in (*before, *after)] == [None] * 4
    assert [run.stdout.splitlines()[:-1] for run in after] == [
        run.stdout.splitlines()[:-1] for run in before
    ]
    assert growth(before, major) > 0
    assert growth(after, major) == 0


def growth(runs, major):
    """Of the graph that is alive at the end, or in eager mode of all the traces."""
    short, long = (int(run.stdout.split()[-1]) if major == "1" else run.size for run in runs)
    return long - short


def test_a_load_that_no_session_runs_obeys_the_rule_name(tmp_path):
    snippets = Snippets(tmp_path)
    code = "for i in range(99):\n    print(tf.saved_model.load('m')(X)){}\n"

    assert [f.rule for f in snippets.findings(code.format(""), PREAMBLE)] == ["rebuilt-model"]
    assert not snippets.findings(code.format(""), PREAMBLE, ignore=["rebuilt-model"])
    assert not snippets.findings(code.format("  # tfhoist: ignore[rebuilt-model]"), PREAMBLE)
