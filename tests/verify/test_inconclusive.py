"""A run that proves nothing is never a pass."""

import sys

import pytest
from verify.harness import (
    assert_cured,
    assert_equivalent,
    bulk,
    command,
    program,
    rewritten,
    training,
    verify,
)

ENDLESS = ("range(8)", "range(10 ** 9)")


def assert_inconclusive(verdict, sign):
    assert verdict.verdict == "inconclusive", verdict.reason
    assert sign in verdict.reason


@pytest.mark.parametrize(
    ("code", "run", "sign"),
    [
        ("print('loading')\nopen('data.csv')", command(), "a file is missing"),
        ("print('loading')\n1 / 0", command(), "ZeroDivisionError"),
        (
            "print('loading')\nimport tensorflow",
            command("-S main.py", sys.executable),
            "no TensorFlow",
        ),
        ("print('loading')", command(), "never imported TensorFlow"),
        ("print('loading')", command("-I main.py"), "no Python that loaded the probe"),
    ],
    ids=["missing file", "crash", "no TensorFlow", "no import", "no probe"],
)
def test_an_original_that_does_not_run(code, run, sign, tmp_path):
    verdict = verify(tmp_path, code, code, run=run)
    assert_inconclusive(verdict, sign)
    assert "loading" in verdict.output
    assert "_tfhoist_probe" not in verdict.output


@bulk
def test_a_program_that_fetches_nothing(tmp_path):
    text = program("sess = tf.Session()\nfor _ in range(3):\n    sess.run(tf.no_op())\n")
    assert_inconclusive(verify(tmp_path, text, text), "fetched no value")


@bulk
def test_an_original_that_differs_from_itself(tmp_path):
    text = training("got = sess.run(x, {x: [list(os.urandom(3))]})", "import os")
    assert_inconclusive(verify(tmp_path, text, text), "differs from itself (step 1")


@bulk
def test_a_rare_place_is_waited_for_or_named(tmp_path):
    before = rewritten(training("if i % 200 == 199:\n    print(sess.run(w[0]))", "pass"), *ENDLESS)
    after = rewritten(before, "w[0]", "op", "pass", "op = w[0]")
    waited = verify(tmp_path / "a", before, after)
    assert_cured(waited)
    assert waited.before.steps == 601
    hurried = verify(tmp_path / "b", before, after, wait=False)
    assert_inconclusive(hurried, "main.py:18 was not exercised")


@bulk
def test_a_pass_whose_run_was_cut_off_does_not_count(tmp_path):
    late = "for i in range(9):\n    sess.run(w * float(i))"
    before = training("pass", after=late)
    verdict = verify(tmp_path, before, rewritten(before, "float(i)", "0.0"), steps=8, wait=False)
    assert_inconclusive(verdict, "was not exercised")


@bulk
def test_code_that_runs_once_is_not_awaited_again(tmp_path):
    before = program("""
        def run():
            w = tf.Variable([1.0, 2.0])
            sess = tf.Session()
            for i in range(3):
                sess.run(w.initializer)
            pass
            print("warm")
            while True:
                sess.run(w[0])
        run()
    """)
    after = rewritten(before, "w[0]", "op", "pass", "op = w[0]")
    verdict = verify(tmp_path, before, after)
    assert_cured(verdict)
    assert verdict.before.steps == 12


@bulk
def test_a_branch_that_setup_did_not_take_is_named_but_not_waited_for(tmp_path):
    setup = "if not w.shape:\n    print('a')\npass"
    before = rewritten(training("print(sess.run(w[0]))", setup), *ENDLESS)
    verdict = verify(
        tmp_path, before, rewritten(before, "w[0]", "op", "pass", "op = w[0]", "'a'", "'b'")
    )
    assert_equivalent(verdict)
    assert (verdict.before.steps, verdict.not_exercised) == (12, ("main.py:14",))


@bulk
def test_a_change_in_a_file_that_never_loads(tmp_path):
    before = {"main.py": training("pass"), "unused.py": "a = 1\n"}
    verdict = verify(tmp_path, before, {**before, "unused.py": "a = 2\n"})
    assert_inconclusive(verdict, "unused.py:1 was not exercised")


def test_output_written_in_tiny_pieces_is_kept(tmp_path):
    code = (
        "import os, time\n"
        "for letter in 'loading' + '.' * 100:\n"
        "    os.write(1, letter.encode())\n"
        "    time.sleep(0.002)\n"
        "1 / 0\n"
    )
    assert "loading" in verify(tmp_path, code, code, run=command()).output


@bulk
def test_a_new_branch_that_is_never_taken(tmp_path):
    before = rewritten(training("pass"), *ENDLESS)
    after = rewritten(before, "pass", "if i > 10 ** 6:\n        break")
    assert_inconclusive(verify(tmp_path, before, after, steps=3), "main.py:17 went only one way")


@bulk
def test_a_value_that_never_changed_is_named(tmp_path):
    inside = "scale = 1.0 if i < 10 ** 6 else 0.5\ngot = sess.run(rate) * scale"
    before = rewritten(training(inside), *ENDLESS)
    verdict = verify(tmp_path, before, rewritten(before, "* scale", "* scale * 1"), steps=3)
    assert_equivalent(verdict)
    assert verdict.before.steps == 300
    assert "another value from `scale` at main.py:18" in verdict.notes[0]
