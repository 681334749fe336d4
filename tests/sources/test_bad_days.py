"""Signals, killed workers, full disks and huge files leave nothing behind and say what happened."""

import os
import pickle
import signal
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import psutil
import pytest
from support.checkout import LEAK
from support.files import write_tree

import tfhoist
from tfhoist.api.workers import _Worker
from tfhoist.sources.source import MAX_FILE_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

TFHOIST = (sys.executable, "-m", "tfhoist")
# Its workers say when they have begun, and never end by themselves.
ENDLESS = """\
import os
def job(group, **rest):
    os.write(os.open("begun", os.O_WRONLY), b"x")
    while True:
        sum(range(1000))
"""
WITH_ENDLESS_JOB = """\
import signal
import endless
# Tests that were started in the background inherit an ignored Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
from tfhoist.api import checking
from tfhoist.cli import main
checking._check_group = endless.job
main()
"""


@pytest.fixture
def large(tmp_path):
    """Enough for several batches."""
    padded = LEAK + "# " + "x" * 400_000 + "\n"
    return write_tree(tmp_path, {f"src/a{number}.py": padded for number in range(6)})


@pytest.fixture
def busy(large):
    """A parallel check, and its two workers in the middle of their work."""
    write_tree(large, {"endless.py": ENDLESS})
    os.mkfifo(large / "begun")
    command = [sys.executable, "-c", WITH_ENDLESS_JOB, "check", "--jobs=2", "src"]
    with open(large / "begun", "r+b", buffering=0) as begun:
        parent = subprocess.Popen(
            command, cwd=large, stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        assert begun.read(1) + begun.read(1) == b"xx"
    yield parent, psutil.Process(parent.pid).children()
    with suppress(ProcessLookupError):
        os.killpg(parent.pid, signal.SIGKILL)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_worker_outlives_the_command(name, busy):
    parent, workers = busy
    send = os.killpg if name == "SIGINT" else os.kill

    send(parent.pid, getattr(signal, name))

    # The workers share the pipe, so it closes only when they too have ended.
    _, said = parent.communicate(timeout=60)
    assert len(workers) == 2
    assert parent.returncode not in (0, 1)
    assert "Traceback" not in said


def test_a_killed_worker_gives_one_line(busy):
    parent, workers = busy

    workers[0].kill()

    (line,) = parent.communicate(timeout=60)[1].splitlines()
    assert parent.returncode == 2
    assert "killed by signal 9, and no file was changed" in line


def test_the_api_needs_no_main_guard_where_processes_are_not_forked(large):
    script = "import multiprocessing, os, tfhoist\nmultiprocessing.set_start_method('spawn')\n"
    script += "os.cpu_count = lambda: 2\nprint(len(tfhoist.check('src').findings))\n"
    write_tree(large, {"script.py": script})

    assert subprocess.check_output([sys.executable, "script.py"], cwd=large) == b"6\n"


@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        (["check"], "no space left on device"),
        (["check", "--format=json"], "no space left on device"),
        (["fix", "--diff"], "no space left on device. No source file was changed"),
        (["fix", "--format=json"], "no space left on device. The fixes were written to a.py"),
    ],
)
def test_output_to_a_full_disk_is_an_error_that_says_what_was_written(arguments, ending, tmp_path):
    write_tree(tmp_path, {"a.py": LEAK})

    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [*TFHOIST, *arguments], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True
        )

    assert done.returncode == 2
    assert done.stderr.endswith(f"error: the output could not be written: {ending}\n")
    assert ((tmp_path / "a.py").read_text() != LEAK) == ("a.py" in ending)


def test_a_summary_that_fails_says_what_was_written(tmp_path):
    write_tree(tmp_path, {"a.py": LEAK})

    done = subprocess.run(
        [*TFHOIST, "fix", "--summary=/dev/full"], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 2
    assert done.stderr == (
        "error: /dev/full: cannot be written: no space left on device. "
        "The fixes were written to a.py\n"
    )


def test_a_neighbour_past_the_size_limit_is_not_read(tmp_path):
    write_tree(tmp_path, {"a.py": LEAK, ".git/HEAD": ""})
    with open(tmp_path / "outputs.ipynb", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)

    tracemalloc.start()
    try:
        result = tfhoist.check(tmp_path / "a.py")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert (len(result.findings), result.errors) == (1, ())
    assert peak < MAX_FILE_BYTES / 2


def test_a_worker_that_is_suspended_while_it_answers_loses_nothing(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    worker = _Worker()
    process, size = worker.process, 4_000_000
    pickle.dump((bytes, [size]), process.stdin)
    process.stdin.flush()
    start = process.stdout.read(100_000)

    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    process.send_signal(signal.SIGCONT)

    # A second answer follows, so that this read ends even if the first is too short.
    pickle.dump((bytes, [size]), process.stdin)
    process.stdin.flush()
    answer = start + process.stdout.read(size)
    process.kill()
    worker.close()
    assert pickle.loads(answer) == [bytes(size)]
