"""Each kind of rewrite that `fix` makes is judged equivalent, and the growth is seen to stop."""

import pytest
from verify.harness import (
    assert_cured,
    assert_different,
    assert_equivalent,
    bulk,
    on_1,
    program,
    rewritten,
    training,
    verify,
)

DRAIN = """
while True:
    try:
        print(sess.run(row))
    except tf.errors.OutOfRangeError:
        break"""
RESOURCE = "scale = tf.Variable(1.0, use_resource=True)\nsess.run(scale.initializer)"
WEIGHTS = "for v in (w, rate):\n    "
SIZES = """\
count = len(sess.graph.get_operations())
used = resource.getrusage(0).ru_maxrss
print(i, count, "%d MB" % (used // 1024))"""

RIGHT = {
    "hoisted": ("print(sess.run(w[0]))", "", "op = w[0]", "print(sess.run(op))"),
    "built on first use": (
        "print(sess.run(w[0]))",
        "",
        "op = None",
        "op = w[0] if op is None else op\nprint(sess.run(op))",
    ),
    "a feed": (
        "print(sess.run(w * cost))",
        "",
        "p = tf.placeholder(tf.float32, [])\nop = w * p",
        "print(sess.run(op, {p: cost}))",
    ),
    "a load": ("sess.run(rate.assign(0.1 / (i + 1)))", "", "", "rate.load(0.1 / (i + 1), sess)"),
    "a load of a resource Variable": (
        "sess.run(scale.assign(i))",
        RESOURCE,
        "",
        "scale.load(i, sess)",
    ),
    "a load for an op": (
        "rate.assign(0.01 * i).op.run(session=sess)",
        "",
        "",
        "rate.load(0.01 * i, sess)",
    ),
    "a loop of loads for one run": (
        "sess.run([v.assign(v.eval(sess) / 2) for v in [w]] + [rate.assign(0.05)])",
        "",
        "",
        "for v, value in [(w, w.eval(sess) / 2), (rate, 0.05)]:\n    v.load(value, sess)",
    ),
    "an initializable iterator": (
        "row = tf.data.make_one_shot_iterator(data).get_next()" + DRAIN,
        "data = tf.data.Dataset.range(3)",
        "rows = tf.data.make_initializable_iterator(data)\nrow = rows.get_next()",
        "sess.run(rows.initializer)" + DRAIN,
    ),
    "a shuffled iterator": (
        "row = tf.data.make_one_shot_iterator(tf.data.Dataset.range(4).shuffle(4)).get_next()"
        + DRAIN,
        "",
        "rows = tf.data.make_initializable_iterator(tf.data.Dataset.range(4).shuffle(4))\n"
        "row = rows.get_next()",
        "sess.run(rows.initializer)" + DRAIN,
    ),
    "a shared Saver": (
        "tf.train.Saver().save(sess, './m', global_step=i)",
        "",
        "saver = tf.train.Saver(max_to_keep=None)",
        "saver.save(sess, './m', global_step=i)",
    ),
    "a dead +=": ("rate += 1", "", "", "pass"),
    "a shared summary": (
        "s = sess.run(tf.summary.scalar('rate', rate))",
        "",
        "op = tf.summary.scalar('rate', rate)",
        "s = sess.run(op)",
    ),
    "a random op with no seed": (
        "print(sess.run(tf.random_normal([2])))",
        "",
        "op = tf.random_normal([2])",
        "print(sess.run(op))",
    ),
    "a sampler": (
        "print(sess.run(tf.multinomial(w, 5)))",
        "",
        "op = tf.multinomial(w, 5)",
        "print(sess.run(op))",
    ),
    "two runs merged": (
        "print(sess.run(w[0]), sess.run(w[1]))",
        "",
        "ops = w[0], w[1]",
        "print(*sess.run(ops))",
    ),
    "two runs merged in another order": (
        "a = sess.run(w[0])\nb = sess.run(rate)",
        "",
        "op = w[0]",
        "b, a = sess.run([rate, op])",
    ),
    "fetches in another order": (
        "a, b = sess.run([w[0], rate])",
        "",
        "op = w[0]",
        "b, a = sess.run([rate, op])",
    ),
    "a folder named after the time": (
        "sess.run(w[0])\nos.makedirs(datetime.datetime.now().strftime('%b%d_%H-%M-%S'))\n"
        "open(time.strftime('%S.txt') + str(uuid.uuid4()), 'w').close()",
        "import datetime, os, time, uuid",
        "op = w[0]",
        "sess.run(op)\nos.makedirs(datetime.datetime.now().strftime('%b%d_%H-%M-%S'))\n"
        "open(time.strftime('%S.txt') + str(uuid.uuid4()), 'w').close()",
    ),
    "a size that is measured on another line": (
        f"sess.run(w[0])\n{SIZES}",
        "import resource",
        "op = w[0]",
        f"sess.run(op)\n{SIZES}",
    ),
    "summaries of one name, written out": (
        "for t in (tf.summary.scalar('r', rate), tf.summary.histogram('r', w)):\n"
        "    writer.add_summary(sess.run(t), i)",
        "writer = tf.summary.FileWriter('logs')",
        "ops = tf.summary.scalar('r', rate), tf.summary.histogram('r', w)",
        "for t in ops:\n    writer.add_summary(sess.run(t), i)",
    ),
    "a print op": (
        "sess.run([tf.print(w), tf.Print(rate, [w], 'w: ')])",
        "",
        "ops = [tf.print(w), tf.Print(rate, [w], 'w: ')]",
        "sess.run(ops)",
    ),
    "a run ported to NumPy": ("print(sess.run(tf.negative(cost)))", "", "", "print(-cost)"),
    "a constant run moved out": (
        "print(sess.run(tf.size(w)))",
        "",
        "n = sess.run(tf.size(w))",
        "print(n)",
    ),
    "a printed op count and process id": (
        "sess.run(w[0])\nprint(len(sess.graph.get_operations()))\nprint(os.getpid())",
        "import os",
        "op = w[0]",
        "sess.run(op)\nprint(len(sess.graph.get_operations()))\nprint(os.getpid())",
    ),
    "printed timings and dates": (
        "t = time.time()\nsess.run(w[0])\nprint(time.time() - t, datetime.datetime.now())",
        "import datetime, time",
        "op = w[0]",
        "t = time.time()\nsess.run(op)\nprint(time.time() - t, datetime.datetime.now())",
    ),
}


@bulk
@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rewrite_is_equivalent(name, tmp_path):
    old, shared, setup, new = RIGHT[name]
    endless = ("range(8)", "range(10 ** 9)")
    before, after = training(old, shared), training(new, f"{shared}\n{setup}")
    assert_cured(verify(tmp_path, rewritten(before, *endless), rewritten(after, *endless)))


@bulk
def test_an_op_before_the_initializers_does_not_change_the_weights(tmp_path):
    before = rewritten(
        training("print(sess.run(tf.ones(2)))"), "x = ", "tf.set_random_seed(3)\nx = "
    )
    after = rewritten(before, "tf.ones(2)", "ones", "w = ", "ones = tf.ones(2)\nw = ")
    assert_cured(verify(tmp_path, before, after))


@bulk
def test_a_last_bit_that_grappler_folds_is_settled(tmp_path):
    data = "data = np.random.rand(1000, 3)"
    before = training("got = sess.run(x / (i + 3.0), {x: data})", data)
    setup = f"{data}\nk = tf.placeholder(tf.float32, [])\nop = x / k"
    verdict = verify(tmp_path, before, training("got = sess.run(op, {x: data, k: i + 3.0})", setup))
    assert_cured(verdict)
    assert any("Grappler off" in note for note in verdict.notes)


@bulk
def test_a_tolerance_admits_only_what_is_within_it(tmp_path):
    before = training("print(sess.run(w[0]))")
    close = verify(tmp_path / "a", before, rewritten(before, "w[0]", "w[0] * 1.00001"), rtol=1e-4)
    assert_equivalent(close)
    assert close.reason == "losses within tolerance"
    far = verify(tmp_path / "b", before, rewritten(before, "w[0]", "w[0] * 1.001"), rtol=1e-4)
    assert_different(far, "step 1")


@on_1
def test_keras_eval_becomes_a_session_run(tmp_path):
    before = program("""
        K = tf.keras.backend
        model = tf.keras.Sequential([tf.keras.layers.Dense(2, input_dim=3)])
        model.compile("adam", "mse")
        # setup
        while True:
            x = np.random.rand(4, 3).astype("float32")
            model.train_on_batch(x, x[:, :2])
            print(K.eval(K.mean(K.constant(model.predict(x)))))
    """)
    after = rewritten(
        before,
        *("# setup", "p = K.placeholder((None, 2))\nmean = K.mean(p)"),
        "K.eval(K.mean(K.constant(model.predict(x))))",
        "K.get_session().run(mean, {p: model.predict(x)})",
    )
    assert_cured(verify(tmp_path, before, after))
