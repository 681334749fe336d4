"""What one run adds to the findings: `check --run` and `fix --verify`."""

import json
import os
import shlex
import subprocess
import sys

import pytest

pytestmark = pytest.mark.tensorflow

PYTHON = os.environ.get("TFHOIST_TEST_PYTHON", sys.executable)
COMMAND = shlex.join([PYTHON, "main.py"])
PROGRAM = """\
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
w = tf.Variable([1.0, 2.0])
library = {}
exec("def get_size(tf, w): return tf.reduce_sum(tf.abs(w) + 1.0)", library)
exec("def note(tf): tf.constant(0)", library)
get_size = library.pop("get_" + "size")


def log():
    library["note"](tf)


with tf.Session() as sess:
    sess.run(w.initializer)
    for step in range(8):
        if step > 99:
            sess.run(tf.sqrt(w))
        print(sess.run(tf.square(tf.abs(w))))
        print(sess.run(get_size(tf, [w])))
        log()
"""


def run(folder, *words):
    command = [sys.executable, "-m", "tfhoist", *words, "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout or "null"), done.stderr


def test_a_run_finds_the_rest_and_ranks_it(tmp_path):
    (tmp_path / "main.py").write_text(PROGRAM)
    status, report, _ = run(tmp_path, "check", "--run", COMMAND)
    findings = report["findings"]

    assert status == 1
    assert [finding["line"] for finding in findings] == [21, 20, 12, 19]
    assert [finding["ops_per_step"] for finding in findings][1:] == [2, 1, None]
    reason_code = findings[2]["reason_code"]
    assert reason_code == "seen-only-in-run"
    assert [(note["line"], note["message"]) for note in findings[2]["chain"]] == [
        (22, "calls `log`")
    ]


def test_what_only_a_run_shows_is_fixed_on_an_assumption(tmp_path):
    (tmp_path / "main.py").write_text(PROGRAM)
    _, report, _ = run(tmp_path, "fix", "--verify", "--unsafe-fixes", "--no-wait", "--run", COMMAND)

    assert report["verification"]["verdict"] == "equivalent"
    assert "what the run showed" in report["fixed"][0]["reason"]
    assert [finding["reason_code"] for finding in report["findings"]] == ["seen-only-in-run"]


def test_plain_check_runs_nothing_whatever_the_settings_hold(tmp_path):
    marker = tmp_path / "ran"
    (tmp_path / "main.py").write_text(f"open({str(marker)!r}, 'w')\n{PROGRAM}")
    (tmp_path / "pyproject.toml").write_text(f"[tool.tfhoist]\nrun = {json.dumps(COMMAND)}\n")
    _, report, _ = run(tmp_path, "check")

    assert [finding["ops_per_step"] for finding in report["findings"]] == [None, None]
    assert not marker.exists()
    assert "--steps does nothing without --run" in run(tmp_path, "check", "--steps", "5")[2]


def test_a_run_that_fails_is_no_clean_bill(tmp_path):
    (tmp_path / "main.py").write_text("raise ValueError('no data')\n")
    status, report, errors = run(tmp_path, "check", "--run", COMMAND)

    assert (status, report["findings"]) == (3, [])
    assert "no data" in errors
