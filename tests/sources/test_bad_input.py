"""A file that cannot be read gets one line that names it and the cause."""

import os
import pickle
import sys

import pytest
from support.files import source_of

from tfhoist.errors import FileError
from tfhoist.sources import read_source
from tfhoist.sources.source import MAX_CODE_CHARACTERS, MAX_FILE_BYTES


def elifs(count, body="pass"):
    return f"if a: {body}\n" + "elif a: pass\n" * count


BAD = {
    "syntax.py": ("x = 1\ndef f(:\n", r"syntax error: .* \(line 2\)"),
    "conflict.py": ("<<<<<<< HEAD\nx = 1\n", r"syntax error: .* \(line 1\)"),
    "cut_off.py": ('x = "' + '\\"' * 200_000, r"syntax error: .* \(line 1\)"),
    "binary.py": (b"\x89PNG\r\n\x1a\n\0\0", "is a binary file.*"),
    "utf16.py": ("x = 1\n".encode("utf-16"), "is saved as UTF-16.*"),
    "undeclared.py": (
        b"\nx = 'caf\xe9'\n",
        r"cannot be decoded as utf-8 \(byte 0xe9 on line 2\).*",
    ),
    "coding.py": ("# coding: utf-9\n", ".*unknown encoding, utf-9"),
    "long.py": ("#" * (MAX_CODE_CHARACTERS + 1), "is too large.*5,000,000.*"),
    "elifs.py": (elifs(10_000), "is nested too deeply.*2,000.*"),
    "elifs_just_past.py": (elifs(2_001), "is nested too deeply.*2,000.*"),
    "elifs_python2.py": (elifs(10_000, "print a"), "is nested too deeply.*"),
    "terms.py": ("a" + " + a" * 50_000, "is nested too deeply.*"),
    "calls.py": ("a" + ".b()" * 10_000, "is nested too deeply.*"),
    "lists.py": ("[" * 5_000 + "]" * 5_000, ".*nested.*"),
    "cut_off.ipynb": ('{"cells": [', "is not a notebook: its JSON is broken.*"),
    "deep.ipynb": ("[" * 1_000_000, "is not a notebook.*"),
    "list.ipynb": ("[1]", "is not a notebook.*"),
    "cell.ipynb": ('{"cells": [{"cell_type": "code", "source": [1]}]}', "is not a notebook.*"),
    "ansi.ipynb": (b'{"cells": [], "a": "\xe9"}', "cannot be decoded as UTF-8.*"),
}


@pytest.mark.parametrize("name", BAD)
def test_the_error_names_the_file_and_the_cause(name):
    content, cause = BAD[name]

    with pytest.raises(FileError, match=f"{name}: {cause}$"):
        source_of(content, name)


@pytest.mark.parametrize(
    "text",
    ["", elifs(1_900), elifs(400, "print a"), "x = 1\n" * 10_000, "print a" + "\n" * 200_000],
    ids=["empty", "elifs", "Python 2 elifs", "lines", "blank lines"],
)
def test_large_real_code_is_read(text):
    assert source_of(text).spelling(0, len(text)) == text


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("try: pass\nexcept* OSError: pass", (3, 11)),
        ("type V = list[float]", (3, 12)),
        ("def first[T](items: list[T]): pass", (3, 12)),
        ('print(f"{row["loss"]}")', (3, 12)),
        ("page = t'{name}'", (3, 14)),
    ],
)
def test_newer_syntax_names_the_python_that_reads_it(text, version):
    if sys.version_info >= version:
        assert source_of(text).parse().body
    else:
        with pytest.raises(FileError, match=f"install tfhoist in Python 3.{version[1]} or newer"):
            source_of(text)


def test_a_missing_file(tmp_path):
    with pytest.raises(FileError, match=r"gone\.py: no such file"):
        read_source(tmp_path / "gone.py")


def test_a_link_to_itself(tmp_path):
    (tmp_path / "loop.py").symlink_to("loop.py")

    with pytest.raises(FileError, match=r"loop\.py: cannot be read: "):
        read_source(tmp_path / "loop.py")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.py")

    with pytest.raises(FileError, match="not a regular file"):
        read_source(tmp_path / "pipe.py")


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.ipynb", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)

    with pytest.raises(FileError, match=r"too large.*200,000,000 bytes"):
        read_source(tmp_path / "huge.ipynb")


def test_sources_and_errors_cross_processes(tmp_path):
    source, error = source_of("print x\n"), FileError(tmp_path, "cause")

    source_copy, error_copy = pickle.loads(pickle.dumps((source, error)))

    assert source_copy == source
    assert source_copy.parse().body[0].value.func.id == "print"
    assert str(error_copy) == str(error)
