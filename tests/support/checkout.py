"""A git checkout to run tfhoist in."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tfhoist.cli import main

LEAK = """\
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
x = tf.Variable([1.0, 2.0])
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(12):
        print(sess.run(tf.reduce_sum(x)))
"""
CLEAN = "print('nothing to see')\n"
PROJECT = Path(__file__).parent.parent.parent


def git(folder, *arguments):
    identity = ("-c", "user.name=Tester", "-c", "user.email=tester@example.invalid")
    command = ["git", *identity, "-C", folder, *arguments]
    return os.fsdecode(subprocess.check_output(command)).strip()


@dataclass
class Checkout:
    root: Path
    monkeypatch: object
    capfd: object

    def git(self, *arguments):
        return git(self.root, *arguments)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Change")

    def tfhoist(self, *arguments):
        self.capfd.readouterr()
        self.monkeypatch.setattr(sys, "argv", ["tfhoist", *map(str, arguments)])
        try:
            main()
        except SystemExit as stop:
            return subprocess.CompletedProcess(arguments, stop.code, *self.capfd.readouterr())
        raise AssertionError("tfhoist gave no exit status")
