"""Check and fix small programs that share one preamble."""

from textwrap import dedent

import tfhoist

GRAPH = """\
import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 2])
w = tf.Variable([1.0, 2.0])
loss = tf.reduce_sum(x * w)
sess = tf.Session()
"""
EAGER = """\
import numpy as np
import tensorflow as tf

w = tf.Variable([1.0, 2.0])
"""


class Snippets:
    def __init__(self, folder):
        self.folder = folder

    def write(self, code, preamble=GRAPH, name="main.py"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(preamble + dedent(code).lstrip("\n"), "utf-8")
        return path

    def findings(self, code, preamble=GRAPH, **settings):
        self.write(code, preamble)
        result = tfhoist.check(self.folder, **settings)
        assert not result.errors
        return result.findings

    def fixed(self, code, preamble=GRAPH, **settings):
        """The code after the preamble, once it is fixed. A second fix must change nothing."""
        path = self.write(code, preamble)
        assert not tfhoist.fix(self.folder, **settings).errors
        assert not tfhoist.fix(self.folder, **settings).changes
        return path.read_text("utf-8").removeprefix(preamble)


def cases(text):
    """Named cases from one text: `== name` starts each, and `--` lines part its pieces."""
    import pytest

    found = []
    for case in dedent(text).split("\n== ")[1:]:
        name, _, body = case.partition("\n")
        pieces = [piece.strip("\n") + "\n" for piece in body.split("\n--\n")]
        found.append(pytest.param(*pieces, id=name.replace(" ", "-")))
    return found
