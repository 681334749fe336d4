import json
import os
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt
from support.checkout import CLEAN, LEAK

from tfhoist.report import markdown

ODD_NAME = "a, b: 100%\n::error::x.py"
NOTEBOOK = json.dumps(
    {
        "nbformat": 4,
        "nbformat_minor": 2,
        "metadata": {},
        "cells": [{"cell_type": "code", "metadata": {}, "outputs": [], "source": LEAK}],
    }
)
BROKEN = "import tensorflow as tf\nfor (\n"


def report(checkout, name):
    return json.loads(checkout.tfhoist("check", "--format", name).stdout)


def sarif_results(checkout):
    return report(checkout, "sarif")["runs"][0]["results"]


def test_an_annotation_is_one_line_whatever_the_file_is_called(checkout):
    checkout.write({ODD_NAME: LEAK})
    done = checkout.tfhoist("check", "--format", "github")
    [line] = done.stdout.splitlines()
    place = "file=a%2C b%3A 100%25%0A%3A%3Aerror%3A%3Ax.py,line=8,endLine=8,col=24,endColumn=40"
    assert line.startswith(f"::warning {place},title=tfhoist (")
    assert done.returncode == 1


def test_annotations_for_a_notebook_and_for_an_error(checkout):
    checkout.write({"book.ipynb": NOTEBOOK, "broken.py": BROKEN})
    done = checkout.tfhoist("check", "--format", "github", "--exit-zero")
    warning, error = done.stdout.splitlines()
    assert warning.startswith("::warning file=book.ipynb,title=")
    assert "::Cell 1, line 8: " in warning
    assert error.startswith("::error file=broken.py,title=tfhoist::syntax error")
    assert done.returncode == 2


def test_code_quality_counts_paths_from_the_top(checkout, monkeypatch):
    checkout.write({"models/train.py": LEAK})
    monkeypatch.chdir("models")
    [item] = report(checkout, "gitlab")
    assert item["location"] == {"path": "models/train.py", "lines": {"begin": 8, "end": 8}}
    assert item["severity"] == "major"
    assert all(item[key] for key in ("description", "check_name", "fingerprint"))


def test_sarif_has_what_code_scanning_requires(checkout):
    checkout.write({"my models/train.py": LEAK})
    [run] = report(checkout, "sarif")["runs"]
    [result] = run["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20models/train.py"},
        "region": {"startLine": 8, "startColumn": 24, "endLine": 8, "endColumn": 40},
    }
    assert result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 7
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert result["ruleId"] in rules
    for rule in rules.values():
        assert rule["help"]["text"]
        assert all(
            0 < len(rule[k]["text"]) <= 1024 for k in ("shortDescription", "fullDescription")
        )


def test_sarif_is_not_rejected_for_one_bad_file_and_leaves_the_line_hash_to_the_upload(checkout):
    checkout.write({"a.py": LEAK, "book.ipynb": NOTEBOOK, "broken.py": BROKEN})
    [run] = report(checkout, "sarif")["runs"]
    [invocation] = run["invocations"]
    assert invocation["executionSuccessful"]
    assert len(invocation["toolExecutionNotifications"]) == 1
    hashed = ["primaryLocationLineHash" in each["partialFingerprints"] for each in run["results"]]
    assert hashed == [False, True]


@pytest.mark.skipif("TFHOIST_TEST_SARIF_SCHEMA" not in os.environ, reason="run .ci/integrations")
@pytest.mark.parametrize(
    "files", [{"a.py": CLEAN}, {ODD_NAME: LEAK, "book.ipynb": NOTEBOOK, "broken.py": BROKEN}]
)
def test_sarif_is_valid_by_the_published_schema(checkout, files):
    checkout.write(files)
    schema = json.loads(Path(os.environ["TFHOIST_TEST_SARIF_SCHEMA"]).read_bytes())
    jsonschema.validate(report(checkout, "sarif"), schema)


@pytest.mark.parametrize(
    "fingerprints",
    [
        lambda checkout: [item["fingerprint"] for item in report(checkout, "gitlab")],
        lambda checkout: [str(each["partialFingerprints"]) for each in sarif_results(checkout)],
    ],
    ids=["gitlab", "sarif"],
)
def test_fingerprints_are_distinct_and_survive_moved_lines(checkout, fingerprints):
    twice = LEAK + LEAK.splitlines(keepends=True)[-1]
    checkout.write({"a.py": twice, "b.py": twice})
    before = fingerprints(checkout)
    assert len(set(before)) == 4
    checkout.write({"a.py": "import os\n\n" + twice})
    assert fingerprints(checkout) == before


def test_the_summary_is_appended(checkout, tmp_path):
    checkout.write({"train.py": LEAK})
    summary = tmp_path / "summary.md"
    checkout.tfhoist("check", "--summary", summary)
    checkout.tfhoist("fix", "--summary", summary)
    _, found, fixed = summary.read_text().split("## tfhoist")
    assert "### Findings (1)\n\n- `train.py:8`" in found
    assert "### Fixed (1)\n\n- `train.py:8`" in fixed


def test_a_dry_run_keeps_standard_output_for_the_patch(checkout):
    done = checkout.tfhoist("fix", "--diff", "--format", "sarif")
    assert (done.returncode, done.stdout) == (2, "")


@pytest.mark.parametrize(
    "text",
    [
        "<b>x</b> <!-- y",
        "[a](b) ![c](d) *e* __f__ ~~g~~",
        "` `` ``` x`",
        "`a` `b`` <i>`",
        "x\n\n# title\n/close",
        "```\n<b>",
        "@name #1 !2 GH-3 :smile: www.example.invalid &amp; $x$ a|b \\",
    ],
)
@pytest.mark.parametrize("shown", [markdown.code, markdown.prose, markdown.code_block])
def test_text_never_becomes_markup(shown, text):
    blocks = MarkdownIt().enable("strikethrough").parse(shown(text))
    if shown is markdown.code_block:
        assert [(block.type, block.content) for block in blocks] == [("fence", text + "\n")]
        return
    assert [block.type for block in blocks] == ["paragraph_open", "inline", "paragraph_close"]
    parts = blocks[1].children
    assert {part.type for part in parts} <= {"text", "code_inline"}
    outside_code = "".join(part.content for part in parts if part.type == "text")
    assert not set(outside_code) & set("@#!:&$|/\\-")


def test_a_long_page_loses_whole_items_and_says_so():
    lists = [markdown.Section("Fixed", ["`größe`"] * 1000), markdown.Section("Errors", ["one"])]
    page = markdown.fitted("Opening", lists, 2000)
    assert 1500 < len(page.encode()) <= 2000
    assert f"- {1000 - page.count('`größe`')} more did not fit" in page
    assert page.endswith("### Errors (1)\n\n- one\n")
