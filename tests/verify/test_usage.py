"""Bad input gets one line, and the reports keep the user's text as text."""

import json
import subprocess
import sys

import pytest
from verify.harness import cli, command, training, write

from tfhoist.report import verdict_html, verdict_markdown, verdict_text
from tfhoist.verify.verdict import Coverage, Verdict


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


def test_a_log_gets_a_line_now_and_then(tmp_path):
    launch = (
        "from tfhoist.verify import progress; progress.SECONDS_BETWEEN_LINES = 1\n"
        "from tfhoist.cli import main; main()"
    )
    write(tmp_path, "import time\ntime.sleep(2)")
    arguments = [sys.executable, "-c", launch, "trace", "--run", command()]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.startswith("Running the program: step 0 of 50, ")
    assert "Running" not in done.stdout


@pytest.mark.parametrize(("ran", "title"), [(1, "1 of 7 fixes ran"), (7, "equivalent")])
def test_the_headline_says_how_much_was_proved(ran, title):
    verdict = Verdict("equivalent", "losses identical", coverage=Coverage(ran, 7, "fixes"))
    *_, last = verdict_text.verdict_lines(verdict)
    assert "".join(text for text, _ in last) == f"{title}: losses identical"
    assert verdict_markdown.render(verdict).startswith(f"**{title.capitalize()}:** losses")
    assert verdict_text.verdict_object(verdict)["verdict"] == "equivalent"
