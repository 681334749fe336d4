"""The action's shell steps, run as the runner would run them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.checkout import LEAK, PROJECT

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
TFHOIST = Path(sys.executable).with_name("tfhoist")


@pytest.fixture
def action(checkout, tmp_path):
    def run(program=TFHOIST, event="push", **given):
        inputs = {name: entry["default"] for name, entry in ACTION["inputs"].items()}
        inputs |= {name.replace("_", "-"): value for name, value in given.items()}
        values = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
        environment = {
            **os.environ,
            **{name: values.get(value, "") for name, value in STEPS["tfhoist"]["env"].items()},
            "TFHOIST": str(program),
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        }
        command = [
            "bash",
            "--noprofile",
            "--norc",
            "-eo",
            "pipefail",
            "-c",
            STEPS["tfhoist"]["run"],
        ]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_no_expression_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in STEPS.values())


def test_annotate(action, checkout, tmp_path):
    checkout.write({"my $(models)/train.py": LEAK, "other.py": LEAK})
    done = action(paths="my $(models)\n")
    assert done.returncode == 1
    assert done.stdout.count("::warning") == 1
    assert "::warning file=my $(models)/train.py,line=8," in done.stdout
    assert "`my $(models)/train.py:8`" in (tmp_path / "summary.md").read_text()
    assert action(exit_zero="true").returncode == 0


def test_fix_leaves_nothing_but_the_fix_in_the_tree(action, checkout):
    checkout.commit({"old.py": LEAK})
    checkout.commit({"new.py": LEAK})
    assert action(mode="fix", since="HEAD~").returncode == 0
    assert checkout.git("status", "--porcelain", "--ignored") == "M new.py"


def test_pull_request_hands_its_inputs_to_the_bot(action, tmp_path):
    echo = tmp_path / "echo"
    echo.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    echo.chmod(0o755)
    done = action(echo, mode="pull-request", run='python "a b.py"; $x', unsafe_fixes="true")
    assert done.stdout.splitlines()[:7] == [
        *("bot", "--exit-zero", "--unsafe-fixes", '--run=python "a b.py"; $x'),
        *(f"--summary={tmp_path / 'summary.md'}", "--", "."),
    ]


def test_the_runner_is_told_not_to_obey_standard_error(action):
    lines = action(paths="##[error]missing").stdout.splitlines()
    start = next(n for n, line in enumerate(lines) if line.startswith("::stop-commands::"))
    assert lines[start + 1].startswith("error: ##[error]missing")
    assert lines[-1] == f"::{lines[start].removeprefix('::stop-commands::')}::"


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"mode": "fixup"}, "mode must be"),
        ({"mode": "pull-request", "since": "main"}, "does not apply"),
        ({"mode": "fix", "run": "python a.py", "event": "pull_request_target"}, "refusing"),
    ],
)
def test_refusals(action, inputs, cause):
    done = action(**inputs)
    assert done.returncode == 2
    assert cause in done.stdout
