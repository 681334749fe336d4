"""No failure while writing loses a file or leaves half a fix."""

import errno
import os
import signal
import subprocess
import sys

import pytest
from support.corpus import read_tree
from support.files import replacing, write_tree

from tfhoist.sources import Change, read_source, write_changes

OLD = {"a.py": b"old\n", "b.py": b"old\n", "c.py": b"old\n"}
NEW = dict.fromkeys(OLD, b"new\n")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, limits and signals")


def change_of(path):
    source = read_source(path)
    return Change(source, source.edited([replacing(source, "old", "new")]))


@pytest.fixture
def changes(tmp_path):
    write_tree(tmp_path, OLD)
    return [change_of(tmp_path / name) for name in OLD]


def test_a_group_is_written_and_nothing_else_is_left(changes, tmp_path):
    assert write_changes([changes]) == []
    assert read_tree(tmp_path) == NEW


@posix_only
def test_the_mode_and_a_link_are_kept_and_the_time_moves_on(changes, tmp_path):
    real, link = tmp_path / "a.py", tmp_path / "link.py"
    real.chmod(0o751)
    os.utime(real, (1000, 1000))
    link.symlink_to("a.py")

    assert write_changes([[change_of(link)]]) == []

    assert link.is_symlink()
    assert real.read_bytes() == b"new\n"
    assert real.stat().st_mode & 0o777 == 0o751
    assert real.stat().st_mtime > 1000


def test_a_read_only_file_holds_back_its_own_group_only(changes, tmp_path):
    (tmp_path / "b.py").chmod(0o444)

    (error,) = write_changes([changes[:2], changes[2:]])

    assert (error.path.name, error.message) == ("b.py", "was not written: it is read-only")
    assert read_tree(tmp_path) == {**OLD, "c.py": b"new\n"}


def test_a_file_that_changed_since_it_was_read_keeps_the_change(changes, tmp_path):
    (tmp_path / "c.py").write_bytes(b"own\n")

    (error,) = write_changes([changes])

    assert "has changed since it was read" in error.message
    assert read_tree(tmp_path) == {**OLD, "c.py": b"own\n"}


def test_a_deleted_file_is_not_brought_back(changes, tmp_path):
    (tmp_path / "c.py").unlink()

    assert len(write_changes([changes])) == 1
    assert read_tree(tmp_path) == {"a.py": b"old\n", "b.py": b"old\n"}


def fail_renames(monkeypatch, failing):
    replace, calls = os.replace, []

    def failing_replace(source, target):
        calls.append(target)
        if len(calls) in failing:
            raise OSError(errno.EIO, "Input/output error")
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing_replace)


def test_a_failed_rename_undoes_the_earlier_ones(changes, tmp_path, monkeypatch):
    fail_renames(monkeypatch, {3})

    (error,) = write_changes([changes])

    assert error.message == "was not written: input/output error"
    assert read_tree(tmp_path) == OLD


def test_a_failed_undo_keeps_the_old_text_and_says_where(changes, tmp_path, monkeypatch):
    fail_renames(monkeypatch, {2, 3})

    (error,) = write_changes([changes])

    assert (tmp_path / error.message.split()[-1]).read_bytes() == b"old\n"


WRITER = """
import os, resource, signal
from pathlib import Path
from tfhoist.sources import Change, Edit, read_source, write_changes

def kill_after(name, number):
    real = getattr(os, name)
    setattr(os, name, lambda *arguments: (real(*arguments), os.kill(os.getpid(), number)))

sources = [read_source(path) for path in sorted(Path().glob("*.py"))]
changes = [Change(source, source.edited([Edit(0, 3, "new")])) for source in sources]
signal.signal(signal.SIGINT, signal.default_int_handler)
{mishap}
print(*write_changes([changes]))
"""


def write_in_a_process(folder, mishap):
    write_tree(folder, OLD)
    command = [sys.executable, "-B", "-c", WRITER.format(mishap=mishap)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@posix_only
def test_a_disk_that_fills_up_loses_nothing(tmp_path):
    done = write_in_a_process(tmp_path, "resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2))")

    assert "a.py: was not written: file too large" in done.stdout
    assert read_tree(tmp_path) == OLD


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interruption_waits_until_the_group_is_whole(name, tmp_path):
    done = write_in_a_process(tmp_path, f"kill_after('replace', signal.{name})")

    assert done.returncode == -getattr(signal, name)
    assert read_tree(tmp_path) == NEW


@posix_only
def test_a_kill_while_writing_leaves_the_files_as_they_were(tmp_path):
    done = write_in_a_process(tmp_path, "kill_after('fsync', signal.SIGKILL)")

    assert done.returncode == -signal.SIGKILL
    assert OLD.items() <= read_tree(tmp_path).items()


@posix_only
def test_a_kill_between_two_renames_leaves_both_texts_of_each_file(tmp_path):
    write_in_a_process(tmp_path, "kill_after('replace', signal.SIGKILL)")

    files = read_tree(tmp_path)
    assert (files["a.py"], files["b.py"]) == (b"new\n", b"old\n")
    for name in OLD:
        assert {data for path, data in files.items() if name in path} == {b"old\n", b"new\n"}
