"""The command line's contract: streams, exit codes and JSON keys."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from support.checkout import LEAK
from support.corpus import load_case, read_tree
from typer.testing import CliRunner

import tfhoist as api
from tfhoist.cli import app

KEYS = {"rule", "path", "line", "column", "message", "fix", "reason", "reason_code"}


def tfhoist(folder, *arguments, python=()):
    command = [sys.executable, *python, "-m", "tfhoist", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture
def leaking(tmp_path):
    return load_case("video_classifier").copy(tmp_path)


def test_check_shows_the_code_and_the_loop_without_colour(leaking):
    result = tfhoist(leaking, "check", ".")
    assert result.returncode == 1
    assert "--> main.py:47:41" in result.stdout
    assert "^" * len("tf.gather(logits, 0)") + "\n" in result.stdout
    assert "main.py:44:21: this loop repeats it" in result.stdout
    assert "\x1b" not in result.stdout
    assert tfhoist(leaking, "check", "--exit-zero").returncode == 0


def test_check_loads_only_what_its_findings_need(leaking):
    log = tfhoist(leaking, "check", python=["-X", "importtime"]).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "tfhoist.planning.build_once" in loaded
    assert not loaded & {"libcst", "tensorflow"}
    assert not loaded & {"tfhoist.analysis.pipelines", "tfhoist.planning.traces"}


def test_a_dry_run_prints_only_the_patch(leaking):
    before = read_tree(leaking)
    result = tfhoist(leaking, "fix", "--dry-run", ".")
    assert result.returncode == 1
    assert result.stdout == load_case("video_classifier").patch.read_text("utf-8")
    assert read_tree(leaking) == before


def test_fix_leaves_nothing_to_find(leaking):
    report = json.loads(tfhoist(leaking, "fix", "--format", "json").stdout)
    assert (report["findings"], report["errors"], len(report["fixed"])) == ([], [], 2)
    assert tfhoist(leaking, "check").returncode == 0
    assert tfhoist(leaking, "fix", "--diff").returncode == 0


def test_what_is_left_has_a_reason(tmp_path):
    result = tfhoist(load_case("seeded_preview").copy(tmp_path), "fix", "--format", "json")
    (finding,) = json.loads(result.stdout)["findings"]
    assert result.returncode == 1
    assert finding.keys() >= KEYS
    assert finding["fix"] is None
    assert "seed" in finding["reason"]
    assert re.fullmatch(r"[a-z]+(-[a-z]+)*", finding["reason_code"])


@pytest.mark.parametrize("command", ["", "check", "fix", "verify", "trace", "bot", "explain"])
def test_help(command):
    result = CliRunner().invoke(app, [*command.split(), "--help"])
    assert result.exit_code == 0
    assert "Usage" in result.stdout


def test_explain_lists_shows_and_suggests(tmp_path):
    assert "repeated-saver" in tfhoist(tmp_path, "explain").stdout
    assert "## Fix safety" in tfhoist(tmp_path, "explain", "repeated-saver").stdout
    result = tfhoist(tmp_path, "explain", "repeated-savr")
    assert result.returncode == 2
    assert "did you mean 'repeated-saver'?" in result.stderr


def test_several_processes_give_the_same_output(tmp_path):
    padding = "# " + "x" * 200_000 + "\n"
    for number in range(9):
        main = load_case("video_classifier").copy(tmp_path / str(number)) / "main.py"
        main.write_text(main.read_text("utf-8") + padding, "utf-8")

    one, two = (tfhoist(tmp_path, "fix", "--diff", "--jobs", jobs) for jobs in "12")

    assert one.stdout.count("+++ b/") == 9
    assert (one.stdout, one.stderr) == (two.stdout, two.stderr)


@pytest.mark.tensorflow
def test_the_api_verifies_with_the_interpreter_that_it_is_given(tmp_path):
    python = os.environ.get("TFHOIST_TEST_PYTHON") or sys.executable
    (tmp_path / "main.py").write_text(LEAK)

    repair = api.fix(tmp_path, verify=True, python=python, steps=4, timeout=200)

    assert repair.verdict.verdict == "equivalent"
    assert repair.verdict.command == shlex.join([python, "main.py"])
    assert (tmp_path / "main.py").read_bytes() == repair.changes[0].after.data


def test_the_api_writes_nothing_that_it_was_to_verify_and_could_not(tmp_path):
    (tmp_path / "main.py").write_text(LEAK)

    repair = api.fix(tmp_path, verify=True, run=shlex.join([sys.executable, "-c", "1 / 0"]))
    with pytest.raises(api.TfhoistError, match="timeout does nothing without verify=True"):
        api.fix(tmp_path, timeout=5)

    assert (repair.verdict.verdict, repair.changes) == ("inconclusive", ())
    assert (tmp_path / "main.py").read_text() == LEAK
