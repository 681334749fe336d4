"""Programs in which a feed could differ from a constant are fixed, and print what they did.

Each case in placeholder_programs.txt is a program, and after `--` a piece of its fix. A case with
no piece may be left as it is.
"""

from pathlib import Path

import pytest
from support.snippets import Snippets

PREAMBLE = """\
import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ["STEPS"])
rng = np.random.RandomState(0)
w = tf.Variable([1.0, 2.0])
sess = tf.Session()
sess.run(w.initializer)
"""


def load_cases():
    text = Path(__file__).with_name("placeholder_programs.txt").read_text("utf-8")
    for case in ("\n" + text).split("\n== ")[1:]:
        title, _, body = case.partition("\n")
        program, _, piece = body.partition("\n--")
        yield pytest.param(program + "\n", piece.strip("\n"), id=title.replace(" ", "-"))


each_case = pytest.mark.parametrize(("program", "piece"), list(load_cases()))


@each_case
def test_the_fix_is_written(program, piece, tmp_path):
    fixed = Snippets(tmp_path).fixed(program, PREAMBLE)

    assert piece in fixed
    assert ".load(" not in fixed or ".load(" in piece


@pytest.mark.tensorflow
@each_case
def test_the_fix_prints_the_same_and_stops_the_growth(program, piece, runner, tmp_path):
    before = runner.run(Snippets(tmp_path / "before").write(program, PREAMBLE), (6,))[0]
    Snippets(tmp_path / "after").fixed(program, PREAMBLE)
    after, longer = runner.run(tmp_path / "after" / "main.py", (6, 8))

    assert (before.error, after.error) == (None, None)
    assert after.stdout == before.stdout
    assert longer.size == after.size or not piece
