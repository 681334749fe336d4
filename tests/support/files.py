"""Make the files of a project, save them as editors do, and patch them with real tools."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tfhoist.sources import Edit, Source


def source_of(content, name="train.py"):
    return Source(Path(name), content if isinstance(content, bytes) else content.encode())


def replacing(source, old, new):
    start = source.spelling(0, len(source.text)).index(old)
    return Edit(start, start + len(old), new)


def write_tree(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def notebook(*cells, **metadata):
    """A notebook's JSON value. A string is a code cell; a dict stays as it is."""

    def code(number, text):
        return {
            "cell_type": "code",
            "execution_count": number,
            "id": f"cell-{number}",
            "metadata": {},
            "outputs": [{"name": "stdout", "output_type": "stream", "text": ["caf\xe9 <b>\n"]}],
            "source": text.splitlines(keepends=True),
        }

    cells = [code(n, cell) if isinstance(cell, str) else cell for n, cell in enumerate(cells, 1)]
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def as_jupyter_saves(value):
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()


def git(folder, *arguments, stdin=b""):
    """Run git on this folder alone, whatever the user's own settings are."""
    isolated = {
        "GIT_CEILING_DIRECTORIES": str(folder.resolve().parent),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "XDG_CONFIG_HOME": str(folder / "no-settings"),
    }
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=os.environ | isolated, input=stdin, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


ENDINGS = {"lf": ["\n"], "crlf": ["\r\n"], "cr": ["\r"], "mixed": ["\r\n", "\n", "\n"]}
# What each encoding puts first, and a word in it. GBK's ends in the byte of a backslash.
ENCODINGS = {
    "utf-8": ("", "na\xefve \U0001f600\u2028"),
    "utf-8-sig": ("", "\xe9t\xe9"),
    "latin-1": ("# -*- coding: latin-1 -*-\n", "caf\xe9\x85"),
    "cp1252": ("#!/usr/bin/env python\n# vim: set fileencoding=cp1252 :\n", "\u20ac"),
    "gbk": ("# coding=gbk\n", "\u8bad\u7ec3\u4e57"),
}


@dataclass(frozen=True)
class Saving:
    """One way in which an editor stores a text."""

    endings: str = "lf"
    encoding: str = "utf-8"
    form_feed: bool = False
    final_newline: bool = True

    def text(self, clean):
        first_lines, word = ENCODINGS[self.encoding]
        text = f"{first_lines}# {word}\n" + "\f\n" * self.form_feed + clean
        return text if self.final_newline else text.removesuffix("\n")

    def save(self, clean):
        endings = ENDINGS[self.endings]
        *lines, last = self.text(clean).split("\n")
        ended = (line + endings[row % len(endings)] for row, line in enumerate(lines))
        return ("".join(ended) + last).encode(self.encoding)

    def read(self, data):
        return data.decode(self.encoding).replace("\r\n", "\n").replace("\r", "\n")


def savings():
    from hypothesis import strategies as st

    endings, encodings = st.sampled_from(list(ENDINGS)), st.sampled_from(list(ENCODINGS))
    return st.builds(Saving, endings, encodings, st.booleans(), st.booleans())
