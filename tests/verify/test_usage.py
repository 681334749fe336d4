"""Bad input gets one line, and the reports keep the user's text as text."""

import json

import pytest
from verify.harness import cli, training, write

from tfhoist.report import verdict_html, verdict_markdown
from tfhoist.verify.options import RunOptions
from tfhoist.verify.printed import difference
from tfhoist.verify.verdict import Verdict


@pytest.mark.parametrize(
    ("arguments", "sign"),
    [
        ("verify one.py nowhere.py", "nowhere.py: no such file"),
        ("verify one.py .", "two files or two folders"),
        ("verify . .", "several scripts could be the program (one.py, two.py)"),
        ("verify one.py two.py --run nowhere", "cannot run nowhere"),
        ("verify one.py two.py --run 'open", "--run is not a command"),
        ("verify one.py two.py --steps 0", "steps must be above 0"),
        ("verify one.py two.py --rtol nan", "rtol must be 0 or more"),
        ("verify one.py two.py --report out.pdf", "must end in .html or .md"),
        ("verify one.py two.py --report nowhere/out.md", "its folder does not exist"),
        ("fix --verify", "--run"),
        ("fix --steps 5", "--steps does nothing without --verify"),
        ("trace nowhere", "nowhere: no such file"),
    ],
)
def test_bad_usage(arguments, sign, tmp_path):
    text = training("print(sess.run(w[0]))")
    done = cli(*arguments.split(), cwd=write(tmp_path, {"one.py": text, "two.py": text}))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert sign in done.stderr


def test_an_inconclusive_verdict_has_every_key(tmp_path):
    done = cli("verify", "a.py", "a.py", "--format", "json", cwd=write(tmp_path, {"a.py": "1 / 0"}))
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["verdict"], verdict["values_compared"]) == (
        3,
        "inconclusive",
        0,
    )
    assert {"ops_per_step", "rss_bytes_per_step", "seconds_per_step"} <= verdict["after"].keys()


def test_markup_in_a_program_stays_text():
    text = "<b>@team</b>"
    verdict = Verdict(
        "different", text, notes=(text,), output=text, command=text, patch=f"```{text}"
    )
    assert "<b>" not in verdict_html.render(verdict)
    markdown = verdict_markdown.render(verdict)
    assert markdown.count(f"`{text}`") == 3
    assert f"````diff\n```{text}\n````" in markdown


@pytest.mark.parametrize(
    ("old", "new", "agree"),
    [
        ("2024-03-01 10:00:01.52: loss 1.5", "2024-03-01 10:00:07.11: loss 1.5", True),
        ("saved to runs/20240301-100001", "saved to runs/20240301-100007", True),
        ('Tensor("add_7:0", shape=())', 'Tensor("add:0", shape=())', True),
        ("step 3, 512 MB, ops: 140", "step 3, 230 MB, ops: 98", True),
        ("step 3, 512 MB", "step 4, 512 MB", False),
        ("10:00:01 loss 1.5", "10:00:01 loss 1.6", False),
        ("loss 0.20240301100001", "loss 0.20240301100007", False),
        ("a\nb", "a", False),
    ],
)
def test_only_what_cannot_repeat_is_left_out_of_printed_text(old, new, agree):
    assert (difference(old, new, RunOptions(), ()) is None) == agree
