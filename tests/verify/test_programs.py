"""Programs as people write and start them."""

import json
import subprocess

import pytest
from verify.harness import (
    PYTHON,
    V2,
    assert_cured,
    assert_different,
    assert_equivalent,
    bulk,
    command,
    forked,
    on_1,
    on_2,
    other_python,
    program,
    rewritten,
    training,
    verify,
    write,
)

import tfhoist

LEAKING = training("print(sess.run(w[0]))")
CURED = training("print(sess.run(op))", "op = w[0]")
MODEL = """
w = tf.Variable([1.0, 2.0])
bump = w.assign_add([1.0, 1.0]).op
# setup
"""
SHAPES = {
    "a bare except": """
        sess = tf.Session()
        sess.run(w.initializer)
        while True:
            try:
                sess.run(bump)
                print(sess.run(w[0]))
            except:
                pass
    """,
    "eval and run": """
        with tf.Session():
            w.initializer.run()
            while True:
                bump.run()
                print(w[0].eval())
    """,
    "make_callable": """
        sess = tf.Session()
        sess.run(w.initializer)
        step = sess.make_callable(bump)
        while True:
            step()
            got = sess.make_callable(w[0])()
    """,
    "two sessions": """
        sessions = [tf.Session(), tf.Session()]
        for sess in sessions:
            sess.run(w.initializer)
        while True:
            sessions[0].run(bump)
            got = sessions[0].run(w[0]), sessions[1].run(w[0])
    """,
    "absl flags": """
        tf.app.flags.DEFINE_integer("rounds", 0, "")
        def main(_):
            sess = tf.Session()
            sess.run(w.initializer)
            for _ in range(tf.app.flags.FLAGS.rounds):
                sess.run(bump)
                print(sess.run(w[0]))
        tf.app.run()
    """,
    "a worker thread": """
        import threading
        def work():
            while True:
                sess.run(bump)
                print(sess.run(w[0]))
        sess = tf.Session()
        sess.run(w.initializer)
        threading.Thread(target=work).start()
    """,
    "a Supervisor": """
        step = tf.train.get_or_create_global_step().assign_add(1)
        with tf.train.Supervisor(logdir="run").managed_session() as sess:
            sess.graph._unsafe_unfinalize()
            while True:
                sess.run([step, bump])
                print(sess.run(w[0]))
    """,
    "a monitored session": """
        tf.train.get_or_create_global_step()
        saving = {"checkpoint_dir": "run", "save_checkpoint_secs": 0.1}
        with tf.train.MonitoredTrainingSession(**saving) as sess:
            tf.get_default_graph()._unsafe_unfinalize()
            while True:
                sess.run(bump)
                print(sess.run(w[0]))
    """,
}


@bulk
@pytest.mark.parametrize("name", SHAPES)
def test_each_way_to_run_a_graph(name, tmp_path):
    before = program(SHAPES[name], program(MODEL))
    after = rewritten(before, "w[0]", "op", "# setup", "op = w[0]")
    verdict = verify(tmp_path, before, after, run=forked("main.py --rounds 1000000"))
    assert_cured(verdict)
    assert verdict.before.steps == 12


@bulk
@pytest.mark.parametrize(
    "run",
    [
        command("-m pkg.train"),
        "sh start.sh",
        f"cd pkg && SIZE=1 {command('train.py')} > out.txt",
        command("{before}/pkg/train.py"),
        f"PYTHONPATH=pkg {command('-m train')}",
        f"env PYTHONPATH=. {command('pkg/train.py')}",
    ],
    ids=["module", "wrapper", "shell", "absolute", "path", "env"],
)
def test_each_way_to_start(run, tmp_path):
    wrapper = f"export PYTHONPATH=.\n{command('pkg/train.py')}\n"
    files = {"pkg/__init__.py": "", "start.sh": wrapper}
    before, after = ({**files, "pkg/train.py": text} for text in (LEAKING, CURED))
    assert_cured(verify(tmp_path, before, after, run=run.format(before=tmp_path / "before")))


@bulk
def test_an_absolute_import_path_leads_to_the_new_version(tmp_path):
    main = f"import sys\nsys.path.insert(0, {str(tmp_path / 'before' / 'src')!r})\nimport train\n"
    before = {"main.py": main, "src/train.py": LEAKING}
    after = {"main.py": main, "src/train.py": rewritten(CURED, "w[0]", "w[1]")}
    assert_different(verify(tmp_path, before, after, run=command()), "src/train.py")


@bulk
def test_two_files_in_one_folder(tmp_path):
    write(tmp_path, {"old.py": LEAKING, "new.py": CURED})
    assert_cured(tfhoist.verify(tmp_path / "old.py", tmp_path / "new.py", run=forked("old.py")))


@bulk
def test_a_notebook(tmp_path):
    def notebook(text):
        cells = ["%matplotlib inline\n!echo hello", *text.split("sess = tf.Session()\n")]
        cells.insert(2, "sess = tf.Session()")
        listed = [{"cell_type": "code", "metadata": {}, "source": c, "outputs": []} for c in cells]
        return {"n.ipynb": json.dumps({"cells": listed, "metadata": {}, "nbformat": 4})}

    run = forked("n.ipynb")
    assert_cured(verify(tmp_path, notebook(LEAKING), notebook(CURED), run=run))
    (site,) = tfhoist.trace(tmp_path / "before", run=run).sites
    assert (site.cell, site.line) == (4, 6)


@bulk
def test_the_caller_chooses_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    check = "import os\nassert 'TOKEN' not in os.environ and os.environ['GIVEN']\n"
    options = {"run": command(), "environment": {"GIVEN": "1"}}
    assert_cured(verify(tmp_path, check + LEAKING, check + CURED, **options))


@bulk
def test_every_open_source_of_chance_is_pinned(tmp_path):
    text = training(
        "random.seed()\nnp.random.seed()\n"
        "print(random.random(), random.Random().random(), np.random.RandomState().rand())\n"
        "print(np.random.default_rng().random(), list({'a', 'b', 'c', 'd'}), time.time())",
        "import random, time",
    )
    assert_equivalent(verify(tmp_path, text, text, run=command()))


@on_1
def test_an_estimator(tmp_path):
    before = program("""
        def model(features, mode):
            loss = tf.reduce_mean(tf.square(tf.layers.dense(features, 1) - 1))
            train = tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_global_step())
            return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train)
        tf.estimator.Estimator(model).train(lambda: tf.random_normal([4, 3]))
    """)
    assert_equivalent(verify(tmp_path / "same", before, before))
    assert_different(verify(tmp_path / "other", before, rewritten(before, "0.1", "0.2")), "step 2")


@bulk
def test_a_gym_environment_repeats_and_keeps_a_seed_of_its_own(tmp_path):
    if subprocess.run([PYTHON, "-c", "import gym"], capture_output=True).returncode:
        pytest.skip("needs Gym")
    setup = "import gym\nenv = gym.make('CartPole-v0')\n"
    setup += "assert gym.make('CartPole-v0').seed(7) == [7]"
    inside = "print(sess.run(w[0]), sess.run(logits, {x: [env.reset()[:3]]}))"
    before = training(inside, setup)
    after = rewritten(before, "w[0]", "op", "for i in", "op = w[0]\nfor i in")
    assert_cured(verify(tmp_path, before, after))


@pytest.mark.tensorflow
def test_python_2_and_tensorflow_1_4(tmp_path):
    run = command(python=other_python("TFHOIST_TEST_PYTHON27"))
    old = ("import tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()", "import tensorflow as tf")
    before = rewritten(
        LEAKING, *old, "print(", "print 'é', (", "import numpy", "# coding: utf-8\nimport numpy"
    )
    after = rewritten(before, "w[0]", "op", "for i in", "op = w[0]\nfor i in")
    verdict = verify(tmp_path / "right", before, after, run=run)
    assert_cured(verdict)
    assert verdict.tensorflow.startswith("1.4")
    wrong = verify(tmp_path / "wrong", before, rewritten(after, "w[0]", "w[1]"), run=run)
    assert_different(wrong, "step 1")


RETRACING = program(
    """
    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(x) - 1))
        optimizer.apply_gradients(zip(tape.gradient(loss, model.weights), model.weights))
        return {"loss": loss}
    model = tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(1)])
    optimizer = tf.keras.optimizers.SGD(0.1)
    model.compile(optimizer, "mse")
    model.fit(np.random.rand(6, 3), np.ones(6), batch_size=2)
    # setup
    while True:
        print(tf.function(step)(tf.random.normal([4, 3]))["loss"])
    """,
    V2,
)
TRACED_ONCE = rewritten(
    RETRACING, "tf.function(step)", "fast", "# setup", "fast = tf.function(step)"
)


@on_2
def test_keras_batches_and_a_hoisted_function(tmp_path):
    verdict = verify(tmp_path, RETRACING, TRACED_ONCE)
    assert_cured(verdict)
    assert verdict.before.traces.value > 0 == verdict.after.traces.value
    assert verdict.reason == "losses identical"


@on_2
@pytest.mark.parametrize("eagerly", [False, True])
def test_a_keras_batch_is_compared(eagerly, tmp_path):
    before = rewritten(TRACED_ONCE, '"mse"', f'"mse", run_eagerly={eagerly}')
    assert_different(verify(tmp_path, before, rewritten(before, "ones(6)", "zeros(6)")), "step 1,")


@on_2
def test_eager_variables_are_compared_after_their_function_returned(tmp_path):
    before = program(
        """
        def main():
            w = tf.Variable(0.0, name="w")
            def bump():
                w.assign_add(1.0)
            step = tf.function(bump)
            for _ in range(4):
                step()
        main()
        """,
        V2,
    )
    assert_different(verify(tmp_path, before, rewritten(before, "1.0", "2.0")), "4 became 8")
