"""The summary writer that keeps an Estimator's graphs alive before TensorFlow 1.14."""

import ast
import os
import subprocess

import pytest
from support.corpus import load_case

import tfhoist

RULE = "estimator-summary-writer"
PYTHON113 = os.environ.get("TFHOIST_TEST_PYTHON113")
COUNT_GRAPHS = """
import gc, runpy
import tensorflow as tf
runpy.run_path("main.py", run_name="__main__")
gc.collect()
print(sum(type(thing) is tf.Graph for thing in gc.get_objects()))
"""
MODEL = """\
import tensorflow as tf


def log(loss):
    with tf.contrib.summary.create_file_writer("logs").as_default():
        tf.contrib.summary.scalar("loss", loss)


def model_fn(features, labels, mode):
    log(features)
    return tf.estimator.EstimatorSpec(mode)


estimator = tf.estimator.Estimator(model_fn)
"""


def findings(folder, **settings):
    result = tfhoist.check([folder], **settings)
    assert not result.errors
    return [finding for finding in result.findings if finding.rule == RULE]


@pytest.fixture
def reported(tmp_path):
    return load_case("estimator_host_call").copy(tmp_path)


def test_the_writer_alone_is_blamed_and_upgrading_is_advised(reported):
    (finding,) = tfhoist.check([reported]).findings

    assert (finding.rule, finding.fix) == (RULE, "unsafe")
    assert "create_file_writer" in finding.place.line_text
    assert "nothing rules such a release out" in finding.message
    assert "upgrading to TensorFlow 1.14 ends it" in finding.advice
    assert not tfhoist.fix([reported]).changes


@pytest.mark.parametrize(
    ("pin", "count"), [("==1.13.1", 1), (">=1.12", 1), ("==1.14.0", 0), ("==1.15.5", 0)]
)
def test_the_target_release_decides(reported, pin, count):
    (reported / "requirements.txt").write_text(f"tensorflow{pin}\n")

    assert len(findings(reported)) == count
    assert not findings(reported, target_tf="1.15")


def test_a_writer_outside_an_estimator_is_no_finding(tmp_path):
    (tmp_path / "main.py").write_text(MODEL.partition("def model_fn")[0] + "log(1.0)\n")

    assert not findings(tmp_path)


def test_without_a_call_of_train_there_is_advice_only(tmp_path):
    (tmp_path / "main.py").write_text(MODEL)

    (finding,) = findings(tmp_path)
    assert finding.fix is None
    assert "no call" in finding.reason


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("estimator.train(read)", "estimator.train(read, hooks=[HOOK])"),
        ("estimator.train(\n  (read),  # rows\n)", "estimator.train(read, hooks=[HOOK])"),
        ("estimator.train(read, None, 5)", "estimator.train(read, [HOOK], 5)"),
        ("estimator.train(read, hooks=[a])", "estimator.train(read, hooks=[a] + [HOOK])"),
        ("estimator.train(read, mine)", "estimator.train(read, list(mine or []) + [HOOK])"),
        ("tf.estimator.TrainSpec(read, 9)", "tf.estimator.TrainSpec(read, 9, hooks=[HOOK])"),
    ],
)
def test_the_hook_joins_the_programs_own(tmp_path, call, expected):
    script = tmp_path / "main.py"
    script.write_text(f"{MODEL}{call}\n")

    repair = tfhoist.fix([tmp_path], unsafe_fixes=True)

    last = ast.unparse(ast.parse(script.read_text()).body[-1])
    assert last == expected.replace("HOOK", "ReleaseSummaryWriters()")
    assert script.read_text().startswith(MODEL)
    assert not repair.left


@pytest.mark.tensorflow
@pytest.mark.skipif(not PYTHON113, reason="TFHOIST_TEST_PYTHON113 is not set")
def test_on_1_13_the_hook_frees_each_graph_and_keeps_the_summaries(reported):
    def run():
        environment = {**os.environ, "STEPS": "12"}
        command = [PYTHON113, "-c", COUNT_GRAPHS]
        done = subprocess.run(
            command, cwd=reported, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        *printed, graphs = done.stdout.splitlines()
        return printed, int(graphs)

    printed, graphs = run()
    tfhoist.fix([reported], unsafe_fixes=True)
    printed_after, graphs_after = run()

    assert printed[-1] == "8", "two summaries for each of four calls"
    assert printed_after == printed
    assert graphs >= 4
    assert graphs_after <= graphs - 3
