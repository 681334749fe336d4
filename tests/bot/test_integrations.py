"""The hooks, the action and the recipes, against the real tools. These tests install packages."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from support.checkout import LEAK, PROJECT, git

pytestmark = pytest.mark.skipif(
    not os.environ.get("TFHOIST_TEST_INTEGRATIONS"), reason="run .ci/integrations"
)

RECIPES = re.findall(r"```yaml\n(.*?)```", (PROJECT / "docs" / "ci.md").read_text(), re.DOTALL)
STEPS = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"]


def run(*command, **environment):
    return subprocess.run(
        command,
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.fixture
def published(tmp_path):
    """This project, as a user would get it."""
    copy = tmp_path / "published"
    shutil.copytree(PROJECT / "tfhoist", copy / "tfhoist", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, copy)
    git(copy, "init", "--quiet")
    git(copy, "add", "--all")
    git(copy, "commit", "--quiet", "--message", "Publish")
    return copy


def test_pre_commit_runs_both_hooks(checkout, published, tmp_path):
    checkout.commit({"train.py": LEAK, "notes.txt": "not code ("})
    pre_commit = (sys.executable, "-m", "pre_commit")
    home = {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    done = run(*pre_commit, "try-repo", published, "--all-files", **home)
    check, fix = re.split(r"tfhoist (?:check|fix)\.+Failed\n", done.stdout)[1:]
    assert "exit code: 1" in check
    assert "train.py:8:24" in check
    assert "files were modified by this hook" in fix
    assert "exit code" not in fix

    [recipe] = [text for text in RECIPES if ".pre-commit-config.yaml" in text]
    recipe = recipe.replace("https://github.com/OWNER/tfhoist", str(published))
    checkout.commit(
        {".pre-commit-config.yaml": recipe.replace("REV", git(published, "rev-parse", "@"))}
    )
    done = run(*pre_commit, "run", "--all-files", **home)
    assert re.search(r"tfhoist fix\.+Passed", done.stdout), done.stdout
    installed = {path.name for path in (tmp_path / "home").glob("*/py_env*/lib/*/site-packages/*")}
    assert "tfhoist" in installed
    assert "tensorflow" not in installed


def test_the_action_installs_tfhoist(checkout, published, tmp_path):
    [script] = [step["run"] for step in STEPS if step["id"] == "install"]
    output = tmp_path / "output"
    runner = {"RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": published, "GITHUB_OUTPUT": output}
    done = run("bash", "-ec", script, PYTHON=sys.executable, **runner)
    assert done.returncode == 0, done.stdout
    checkout.commit({"train.py": LEAK})
    program = output.read_text().strip().removeprefix("tfhoist=")
    assert "+++ b/train.py" in run(program, "bot", "--dry-run").stdout


def test_actionlint_accepts_the_workflows(checkout):
    # As a local action, actionlint can hold the recipes' inputs against action.yml.
    shutil.copy(PROJECT / "action.yml", checkout.root)
    workflows = [
        text.replace("uses: OWNER/tfhoist@REV", "uses: ./") for text in RECIPES if "\njobs:" in text
    ]
    assert len(workflows) == 4
    # It reads no action's steps, so they go into a workflow that takes the same inputs.
    inputs = yaml.safe_load((PROJECT / "action.yml").read_text())["inputs"]
    trigger = {"workflow_call": {"inputs": {name: {"type": "string"} for name in inputs}}}
    job = {"runs-on": "ubuntu-latest", "steps": STEPS}
    workflows.append(yaml.safe_dump({"on": trigger, "jobs": {"action": job}}))
    checkout.write({f".github/workflows/{n}.yml": text for n, text in enumerate(workflows)})
    assert shutil.which("shellcheck")
    done = run("actionlint")
    assert (done.returncode, done.stdout) == (0, "")


def test_the_gitlab_recipe_is_valid_by_its_schema(checkout):
    [recipe] = [text for text in RECIPES if ".gitlab-ci.yml" in text]
    checkout.write({".gitlab-ci.yml": recipe})
    done = run("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", ".gitlab-ci.yml")
    assert done.returncode == 0, done.stdout
