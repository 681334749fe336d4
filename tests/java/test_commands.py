import json
import shutil
import subprocess
import sys

import pytest
from support.java import PROGRAMS

WITHOUT_THE_EXTRA = "import sys; sys.modules['tree_sitter'] = None; "


@pytest.fixture
def tfhoist(tmp_path):
    for name in ("Serving.java", "Shapes.java", "pom.xml"):
        shutil.copy(PROGRAMS / "legacy" / name, tmp_path)

    def run(*arguments, first=""):
        command = [sys.executable, "-c", f"{first}from tfhoist.cli import main; main()", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True)

    return run


def test_the_patch_applies_and_leaves_nothing(tfhoist, tmp_path):
    done = tfhoist("fix", "--diff", "Serving.java")
    assert done.returncode == 1
    subprocess.run(["git", "apply"], cwd=tmp_path, input=done.stdout, check=True)
    expected = (PROGRAMS / "legacy" / "Serving.fixed").read_bytes()
    assert (tmp_path / "Serving.java").read_bytes() == expected
    assert tfhoist("check", "Serving.java").returncode == 0


def test_fix_reports_what_is_left_with_reasons(tfhoist):
    done = tfhoist("fix", "--format", "json")
    left = json.loads(done.stdout)["findings"]
    assert (done.returncode, len(left)) == (1, 5)
    assert all(finding["reason"] for finding in left)


def test_verify_says_that_it_does_not_cover_java(tfhoist):
    done = tfhoist("fix", "--verify", "--diff", "Serving.java")
    assert b"Not verified: the fixes to Java files" in done.stderr


def test_without_the_extra_it_is_said_once(tfhoist):
    done = tfhoist("check", first=WITHOUT_THE_EXTRA)
    assert done.returncode == 0
    assert done.stderr.count(b"2 Java files were skipped") == 1
    assert b"pip install tree-sitter tree-sitter-java" in done.stderr
