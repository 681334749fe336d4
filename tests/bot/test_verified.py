"""The bot with a run command, on real TensorFlow."""

import json
import os
import shlex
import sys

import pytest
from support.checkout import LEAK
from support.forge import TOKEN

PYTHON = shlex.quote(os.environ.get("TFHOIST_TEST_PYTHON", sys.executable))

SHOWS_WHAT_IT_SEES = """\
import json, os, subprocess, sys
settings = subprocess.run(["git", "config", "--list"], stdout=subprocess.PIPE).stdout.decode()
seen = [os.environ.get("OWN_SETTING"), "%s"[::-1] in str(os.environ) + settings]
seen += [os.path.exists(".git"), "CI_JOB_TOKEN" in os.environ, "GITHUB_ENV" in os.environ]
sys.exit("seen: " + json.dumps(seen))
""" % TOKEN[::-1]  # noqa: UP031


@pytest.mark.tensorflow
def test_the_description_has_the_verdict_and_the_table(bot, forge, push):
    push({"pyproject.toml": f"[tool.tfhoist]\nrun = {json.dumps(f'{PYTHON} train.py')}\n"})
    assert bot().returncode == 0
    [pull] = forge.pulls
    assert "**Equivalent:**" in pull.body
    assert "| Before | | After |" in pull.body
    assert "Nothing was verified" not in pull.body
    assert "Updated" in bot("--no-verify").stdout
    assert "Nothing was verified" in pull.body


@pytest.mark.tensorflow
@pytest.mark.skipif(
    "TFHOIST_TEST_PYTHON" not in os.environ, reason="four runs are slow on the current TensorFlow"
)
def test_other_timings_are_nothing_new(bot, forge):
    assert "Opened" in bot("--run", f"{PYTHON} train.py").stdout
    forge.writes.clear()
    assert "Nothing new" in bot("--run", f"{PYTHON} train.py").stdout
    assert forge.writes == []


def test_the_program_never_sees_the_token(bot, checkout, push, monkeypatch):
    push({"show.py": SHOWS_WHAT_IT_SEES})
    checkout.git("config", "test.leftBehind", TOKEN)
    monkeypatch.setenv("OWN_SETTING", "kept")
    monkeypatch.setenv("UNDER_ANOTHER_NAME", f"Bearer {TOKEN}")
    monkeypatch.setenv("CI_JOB_TOKEN", "made-up-job-token")
    monkeypatch.setenv("GITHUB_ENV", "environment-file")
    done = bot("--run", f"{PYTHON} show.py")
    assert 'seen: ["kept", false, false, false, false]' in done.stdout


def test_an_inconclusive_run_changes_nothing(bot, forge, push):
    bot()
    push({"more.py": LEAK, "crash.py": "raise SystemExit('no data here')\n"})
    forge.writes.clear()
    done = bot("--run", f"{PYTHON} crash.py", "--exit-zero")
    assert (done.returncode, forge.writes) == (3, [])
    assert "no data here" in done.stdout


def test_no_verification_under_pull_request_target(bot, forge, monkeypatch):
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    done = bot("--run", f"{PYTHON} train.py")
    assert (done.returncode, forge.writes) == (2, [])
    assert "refusing to verify under pull_request_target" in done.stderr
    assert "Opened" in bot("--run", f"{PYTHON} train.py", "--no-verify").stdout


def test_the_summary_of_fix_has_the_verdict(checkout, tmp_path):
    checkout.write({"train.py": LEAK, "crash.py": "raise SystemExit(1)\n"})
    summary = tmp_path / "summary.md"
    done = checkout.tfhoist("fix", "--verify", "--run", f"{PYTHON} crash.py", "--summary", summary)
    assert done.returncode == 3
    assert "**Inconclusive:**" in summary.read_text()


@pytest.mark.tensorflow
@pytest.mark.skipif(
    "TFHOIST_TEST_PYTHON" not in os.environ, reason="three runs are slow on the current TensorFlow"
)
def test_an_observed_dtype_completes_a_proposed_fix(bot, forge, push):
    start = "import numpy as np\nimport tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\n"
    squares = "print([sess.run(tf.square(row)) for row in np.random.rand(9, 2)])\n"
    push({"train.py": f"{start}sess = tf.Session()\n{squares}"})
    assert "Opened" in bot("--run", f"{PYTHON} train.py", "--unsafe-fixes").stdout
    [pull] = forge.pulls
    assert "**Equivalent:**" in pull.body
    assert "is always float64" in pull.body
