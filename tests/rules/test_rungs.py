"""Each rung's fix prints what the original does, on real TensorFlow."""

from contextlib import closing
from pathlib import Path

import pytest
from support.corpus import Runner
from support.snippets import cases
from support.soundness import try_program

PREAMBLE = """\
import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))
"""
PROGRAMS = cases(Path(__file__).with_name("rung_programs.txt").read_text("utf-8"))


@pytest.fixture(scope="module")
def forks():
    with closing(Runner()) as runner:
        yield runner


@pytest.mark.tensorflow
@pytest.mark.parametrize(("program", "outcome"), PROGRAMS)
def test_a_fixed_program_prints_the_same(program, outcome, forks, tmp_path):
    trial = try_program({"main.py": PREAMBLE + program}, tmp_path, forks)

    assert trial.failure is None
    assert trial.leaked
    if outcome == "stops growing\n":
        assert trial.stopped_growing
