"""Each rung's fix prints what the original does, on real TensorFlow."""

from pathlib import Path

import pytest
from support.snippets import cases
from support.soundness import try_program

PREAMBLE = """\
import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))
"""
COUNT_OPS = 'print("ops:", len(tf.get_default_graph().get_operations()))\n'
PROGRAMS = cases(Path(__file__).with_name("rung_programs.txt").read_text("utf-8"))


@pytest.mark.tensorflow
@pytest.mark.parametrize(("program", "outcome"), PROGRAMS)
def test_a_fixed_program_prints_the_same(program, outcome, runner, tmp_path):
    trial = try_program({"main.py": PREAMBLE + program}, tmp_path, runner)

    assert trial.failure is None
    assert trial.leaked
    if outcome == "stops growing\n":
        assert trial.stopped_growing
    elif outcome == "frees its ops\n":
        script = tmp_path / "after" / "main.py"
        script.write_text(script.read_text("utf-8") + COUNT_OPS, "utf-8")
        assert all(run.stdout.endswith("ops: 0\n") for run in runner.run(script))
