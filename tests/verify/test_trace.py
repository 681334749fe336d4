"""`trace` names what grows, and nothing else."""

import json

import pytest
from verify.harness import (
    V2,
    assert_equivalent,
    bulk,
    cli,
    command,
    forked,
    on_1,
    on_2,
    other_python,
    program,
    rewritten,
    trace,
    training,
    verify,
    write,
)

ESTIMATOR = """
import tensorflow as tf
summary = tf.contrib.summary

class Forget(tf.train.SessionRunHook):
    def begin(self):
        self.ops = summary.summary_writer_initializer_op()
    def end(self, session):
        del self.ops[:]

def model(features, mode):
    loss = tf.reduce_mean(tf.square(tf.layers.dense(features, 1)))
    with summary.create_file_writer("logs").as_default(), summary.always_record_summaries():
        summary.scalar("loss", loss)
    train = tf.train.AdamOptimizer().minimize(loss, tf.train.get_global_step())
    train = tf.group(train, *summary.all_summary_ops())
    scaffold = tf.train.Scaffold(local_init_op=tf.group(*summary.summary_writer_initializer_op()))
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train, scaffold=scaffold)

estimator = tf.estimator.Estimator(model, "model")
while True:
    estimator.train(lambda: tf.ones([4, 3]), steps=10)
"""


@bulk
def test_lines_are_ranked_with_their_callers(tmp_path):
    helper = "import operator\ndef scaled(t, k):\n    return getattr(operator, 'mul')(t, k)\n"
    main = training("sess.run(helper.scaled(w, cost))\nsess.run(w[0])", "import helper")
    write(tmp_path, {"main.py": main, "helper.py": helper})

    done = cli("trace", "--run", forked(), "--format", "json", cwd=tmp_path)

    sites = json.loads(done.stdout)["sites"]
    assert [(s["path"], s["line"], s["ops_per_step"]) for s in sites] == [
        ("main.py", 18, 4),
        ("helper.py", 3, 2),
    ]
    assert [frame["line"] for frame in sites[1]["stacks"][0]] == [3, 17]
    assert sites[1]["constants"] == ["float32[]"]
    assert done.returncode == 1


@bulk
def test_a_fresh_graph_for_each_round_is_no_growth(tmp_path):
    text = program("""
        for fold in range(20):
            with tf.Graph().as_default(), tf.Session() as sess:
                w = tf.Variable(1.0)
                sess.run(w.initializer)
                sess.run(w * 2)
    """)
    done = cli("trace", "--run", forked(), cwd=write(tmp_path, text))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        0,
        "No line grew a graph in 20 steps.",
    )


@bulk
@pytest.mark.parametrize(
    ("leak", "sign"),
    [
        ("kept.append(np.ones(1 << 16))", "The Python heap grows"),
        ("sess.run(push)", "native memory"),
    ],
)
def test_a_leak_on_a_constant_graph_is_placed(leak, sign, tmp_path):
    setup = "kept = []\npush = tf.FIFOQueue(-1, tf.float32).enqueue(tf.random_normal([1 << 17]))"
    found = trace(tmp_path, rewritten(training(leak, setup), "range(8)", "range(99)"))
    assert not found.sites
    assert sign in found.notes[0]


@on_2
def test_retraces_are_counted(tmp_path):
    found = trace(
        tmp_path,
        program(
            """
            double = tf.function(lambda x: tf.constant(2) * x)
            for i in range(9):
                double(tf.constant(i))
                double(i)
            """,
            V2,
        ),
    )
    assert [(site.line, site.traces_per_step) for site in found.sites if site.traces_per_step] == [
        (7, 1)
    ]


@pytest.mark.tensorflow
def test_an_estimator_that_keeps_its_graphs_on_1_13(tmp_path):
    run = command(python=other_python("TFHOIST_TEST_PYTHON113"))
    found = trace(tmp_path, ESTIMATOR, run=run, steps=12)
    assert found.saw_growth
    assert "Each `train()` call at main.py:22 keeps 1 more graph" in found.notes[0]

    hooked = rewritten(ESTIMATOR, "steps=10", "steps=10, hooks=[Forget()]")
    verdict = verify(tmp_path, ESTIMATOR, hooked, run=run)
    assert_equivalent(verdict)
    assert verdict.before.graphs_per_train_call.value == 1
    assert verdict.after.graphs_per_train_call.value == 0


@on_1
def test_the_same_estimator_keeps_none_on_1_15(tmp_path):
    found = trace(tmp_path, ESTIMATOR, steps=12)
    assert found.measures.train_calls == 5
    assert not found.saw_growth
