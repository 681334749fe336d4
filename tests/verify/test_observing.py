"""`fix --verify --unsafe-fixes` completes placeholders with what the original's run shows."""

import json

import pytest
from verify.harness import always, bulk, cli, command, forked, other_python, program, write

MODEL = """
    w = tf.Variable(np.ones(3))
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    def score(batch):
        hidden = tf.abs(w)
        return tf.reduce_sum(hidden * batch, 0)
    for i in range(8):
        print(sess.run(score(np.arange(3) * float(i))))
        print(sess.run(-w))
    images = [np.random.rand(8, 8, 3).astype("float32") for _ in range(8)]
    small = [sess.run(tf.image.resize_images(image, (4, 4))) for image in images]
"""
INTEGER_THEN_FLOAT = """
    rates = list(range(30)) + [0.5]
    print([sess.run(tf.square(rate)) for rate in rates])
"""


def fixed(folder, *flags, run=None):
    run = run or forked()
    done = cli("fix", "--verify", "--format", "json", "--run", run, *flags, cwd=folder)
    report = json.loads(done.stdout)
    assert report["verification"]["verdict"] == "equivalent", report["verification"]
    return report


def assert_completed(text):
    assert "tf.placeholder(tf.float64)" in text
    assert "tf.placeholder(tf.float32, [8, 8, 3])" in text
    assert "tfhoist" not in text


@always
def test_values_of_one_type_are_fed_and_one_that_changes_after_the_last_step_is_not(tmp_path):
    write(tmp_path, program(MODEL + INTEGER_THEN_FLOAT))
    flags = ("--unsafe-fixes", "--steps", "20", "--report", "report.md", "--report", "report.html")
    [left] = fixed(tmp_path, *flags)["findings"]
    assert left["reason"].endswith("the run saw `rate` as float32 and int32")
    text = (tmp_path / "main.py").read_text("utf-8")
    assert_completed(text)
    assert "sess.run(tf.square(rate))" in text
    for report in ("report.md", "report.html"):
        assert (tmp_path / report).read_text("utf-8").count("is unsafe: this assumes") == 2


@bulk
def test_a_run_that_an_unsafe_fix_led_astray_does_not_cost_a_safe_one(tmp_path):
    noisy = """
        import os
        w = tf.Variable(np.ones(3))
        sess = tf.Session()
        sess.run(w.initializer)
        for i in range(9):
            print(sess.run(-w))
        noise = [np.frombuffer(os.urandom(4), np.uint8) for _ in range(8)]
        out = [sess.run(tf.reduce_max(row) - row) for row in noise]
    """
    write(tmp_path, program(noisy))
    [left] = fixed(tmp_path, "--unsafe-fixes", "--steps", "5")["findings"]
    assert "waited for it was inconclusive: the original differs from itself" in left["reason"]
    text = (tmp_path / "main.py").read_text("utf-8")
    assert "sess.run(-w)" not in text
    assert "placeholder" not in text


@bulk
def test_without_unsafe_fixes_the_reason_names_the_flag(tmp_path):
    write(tmp_path, program(MODEL))
    left = fixed(tmp_path)["findings"]
    assert ["--unsafe-fixes" in finding["reason"] for finding in left] == [True, True]
    assert "placeholder" not in (tmp_path / "main.py").read_text("utf-8")


@bulk
def test_a_notebook(tmp_path):
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1, "source": code}
        for code in ("%matplotlib inline\n", program(MODEL))
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}
    write(tmp_path, {"notes.ipynb": json.dumps(notebook, indent=1)})
    assert not fixed(tmp_path, "--unsafe-fixes", run=forked("notes.ipynb"))["findings"]
    assert_completed((tmp_path / "notes.ipynb").read_text("utf-8"))


@pytest.mark.tensorflow
def test_python_2(tmp_path):
    run = command(python=other_python("TFHOIST_TEST_PYTHON27"))
    header = "# coding: utf-8\nimport numpy as np\nimport tensorflow as tf\n"
    write(tmp_path, program(MODEL, header).replace("print(", "print 'é', ("))
    assert not fixed(tmp_path, "--unsafe-fixes", run=run)["findings"]
    assert_completed((tmp_path / "main.py").read_text("utf-8"))
