"""Generated programs print the same values after `fix`. benchmarks/soundness.py runs thousands."""

import pytest
from support.generator import generate
from support.soundness import Trial, try_program

PROGRAMS = 12
SEED = 1

LEAKING = """\
import os
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
one = tf.constant(1)
with tf.Session() as sess:
    for step in range(int(os.environ["STEPS"])):
        print(sess.run(one + step // 5))
"""


@pytest.mark.tensorflow
def test_fixed_programs_print_the_same_values(runner, tmp_path):
    trials = {
        tmp_path / str(number): try_program(files, tmp_path / str(number), runner)
        for number, files in enumerate(generate(PROGRAMS, SEED))
    }

    failures = [f"{folder}: {trial.failure}" for folder, trial in trials.items() if trial.failure]
    assert not failures, "\n\n".join(failures)
    changed = sum(trial.changed for trial in trials.values())
    assert changed >= PROGRAMS // 3, "a program that is left alone proves nothing"


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("rewritten", "expected"),
    [
        ("sess.run(one) + step // 5", Trial(leaked=True, changed=True, stopped_growing=True)),
        ("sess.run(one)", Trial(True, True, failure="with STEPS=8, line 6 was '2' and is '1'")),
    ],
    ids=["right", "wrong"],
)
def test_a_trial_tells_a_right_rewrite_from_a_wrong_one(rewritten, expected, runner, tmp_path):
    def rewrite(folder):
        (folder / "main.py").write_text(LEAKING.replace("sess.run(one + step // 5)", rewritten))

    assert try_program({"main.py": LEAKING}, tmp_path, runner, fix=rewrite) == expected


def test_a_seed_decides_the_programs_and_each_is_different():
    programs = generate(30, SEED)

    assert programs == generate(30, SEED)
    assert programs != generate(30, SEED + 1)
    assert len({tuple(files.values()) for files in programs}) == 30
