"""No wrong rewrite is judged equivalent, and the reason names what changed."""

import pytest
from verify.harness import always, assert_different, bulk, one_original, rewritten, training, verify

ROW = "row = sess.run(w[0])"
SAVE = "tf.train.Saver().save(sess, './model', global_step=i)"
SPARSE = "got = sess.run(tf.SparseTensor([[0, 1]], [cost], [2, 3]))"
ROWS = "tf.data.make_one_shot_iterator(tf.data.Dataset.range(9)).get_next()"
LOG = "with open('log.txt', 'a') as log: log.write('%r' % cost)"
SUMMARY = "got = sess.run(tf.summary.scalar('rate', rate))"
PICKLE = "with open('a.pkl', 'wb') as file: pickle.dump(cost, file)"
TWO_LAYERS = "[tf.summary.scalar('layer', value) for value in (rate, -rate)]"
DRIFT = "with open('level.txt', 'w') as file: file.write(str(100 + i / 1e4))"
READ = "tf.string_to_number(tf.read_file('level.txt'))"


def inside(old, new, sign, before=""):
    return training(old, before), training(new, before), sign


def hoisted(old, setup, new, sign):
    return training(old), training(new, setup), sign


def edited(old, new, sign):
    return training(ROW), rewritten(training(ROW), old, new), sign


WRONG = {
    "another row": hoisted(ROW, "op = w[1]", "row = sess.run(op)", "step 1"),
    "a frozen index": hoisted("r = sess.run(w[i % 3])", "op = w[0]", "r = sess.run(op)", "step 2"),
    "a frozen constant": hoisted(
        "sess.run(rate.assign(0.1 / (i + 1)))", "op = rate.assign(0.1)", "sess.run(op)", "step 2"
    ),
    "a stale fetch": hoisted(ROW + "\nprint(row)", ROW, "print(row)", "step"),
    "another dtype": inside(ROW, "row = sess.run(tf.cast(w[0], tf.float64))", "float64[2]"),
    "another shape": inside(ROW, "row = sess.run(w[:1])", "float32[1, 2]"),
    "a truncating placeholder": hoisted(
        "got = sess.run(tf.cast(tf.constant(i / 2), tf.float32))",
        "p = tf.placeholder(tf.int32)\nop = tf.cast(p, tf.float32)",
        "got = sess.run(op, {p: i / 2})",
        "0.5 became 0",
    ),
    "one last bit": inside(ROW, "row = sess.run(w[0] * 1.0000002)", "became"),
    "swapped fetches": inside(
        "a, b = sess.run([w[0], w[1]])", "a, b = sess.run([w[1], w[0]])", "became"
    ),
    "a dropped fetch": inside("got = sess.run([w[0], w[1]])", "got = sess.run([w[0]])", "step"),
    "a nested value": inside(
        "got = sess.run({'a': [w[0], (rate * 1,)]})",
        "got = sess.run({'a': [w[0], (rate * 2,)]})",
        "0.100000001 became 0.2",
    ),
    "a sparse index": inside(SPARSE, SPARSE.replace("[0, 1]", "[0, 2]"), "1 became 2"),
    "a sparse shape": inside(SPARSE, SPARSE.replace("[2, 3]", "[2, 4]"), "3 became 4"),
    "a string": inside(
        "s = sess.run(tf.as_string(i))", "s = sess.run(tf.as_string(i + 1))", "b'0' became b'1'"
    ),
    "a NaN": inside("n = sess.run(rate * np.nan)", "n = sess.run(rate * np.inf)", "nan became inf"),
    "a shared seeded op": hoisted(
        "n = sess.run(tf.random_normal([], seed=1))",
        "op = tf.random_normal([], seed=1)",
        "n = sess.run(op)",
        "step 2",
    ),
    "a frozen random draw": hoisted(
        "n = sess.run(tf.random_normal([]))",
        "op = tf.constant(sess.run(tf.random_normal([])))",
        "n = sess.run(op)",
        "step",
    ),
    "a shared iterator": hoisted(
        f"n = sess.run({ROWS})", f"op = {ROWS}", "n = sess.run(op)", "0 be"
    ),
    "a Saver that prunes": hoisted(
        SAVE,
        "saver = tf.train.Saver()",
        SAVE.replace("tf.train.Saver()", "saver"),
        "only the original",
    ),
    "a lost checkpoint": inside(SAVE, "pass", "only the original leaves"),
    "a file's content": inside(LOG, LOG.replace("% cost", "% i"), "the content of log.txt"),
    "a summary's tag": inside(SUMMARY, SUMMARY.replace("'rate'", "'lr'"), "summary lr"),
    "the wrong Variable loaded": inside(
        "sess.run(spare.assign(i))",
        "other.load(i, sess)",
        "Variable `spare`",
        "spare, other = tf.Variable(0, name='spare'), tf.Variable(0, name='z')\n"
        "sess.run([spare.initializer, other.initializer])",
    ),
    "a wrong value loaded": inside("sess.run(rate.assign(0.05))", "rate.load(0.5, sess)", "0.5"),
    "+= made real": inside("rate += 1", "sess.run(rate.assign_add(1.0))", "step 2"),
    "a Variable changed at the end": (
        training(ROW),
        training(ROW, after="w.load(np.zeros((3, 2)), sess)"),
        "Variable `w`",
    ),
    "a lost control dependency": hoisted(
        "with tf.control_dependencies([rate.assign(rate / 2)]):\n    op = tf.identity(w)\n"
        "got = sess.run(op)",
        "op = tf.identity(w)",
        "got = sess.run(op)",
        "became",
    ),
    "printed text": inside("print(cost)", "print(cost * 2)", "printed line 1"),
    "logged text": inside(
        "logging.warning('%s', cost)",
        "logging.warning('%s', i)",
        "printed line 1",
        "import logging",
    ),
    "text that NumPy prints": inside(
        "np.savetxt(sys.stdout, [cost])", "np.savetxt(sys.stdout, [i])", "printed", "import sys"
    ),
    "text on a stream that was opened anew": inside(
        "print(cost)", "print(i)", "printed", "import os, sys\nsys.stdout = os.fdopen(1, 'w', 1)"
    ),
    "what tf.print prints": inside("sess.run(tf.print(w))", "sess.run(tf.print(-w))", "print ops"),
    "a lost tf.Print": inside("sess.run(tf.Print(w, [rate]))", "sess.run(w)", "print ops"),
    "a count that is not the graph's": inside(
        "print(i, 'nodes')", "print(1, 'nodes')", "'0 nodes' became"
    ),
    "a pickle": inside(PICKLE, PICKLE.replace("cost", "i"), "content of a.pkl", "import pickle"),
    "tags that the user numbered": hoisted(
        "s = sess.run(tf.summary.scalar('class_%d' % i, rate))",
        "op = tf.summary.scalar('class_0', rate)",
        "s = sess.run(op)",
        "became summary class_0",
    ),
    "tags that TensorFlow numbered, swapped": (
        training("s = sess.run([a, b])", f"a, b = {TWO_LAYERS}"),
        training(
            "s = sess.run([a, b])", "b, a = " + TWO_LAYERS.replace("rate, -rate", "-rate, rate")
        ),
        "summary layer",
    ),
    "a summary at the wrong step": inside(
        SUMMARY + "\nwriter.add_summary(got, i)",
        SUMMARY + "\nwriter.add_summary(got, 0)",
        "the summaries in logs",
        "writer = tf.summary.FileWriter('logs')",
    ),
    "merged runs with their names swapped": inside(
        "a = sess.run(w[0])\nb = sess.run(w[1])", "a, b = sess.run([w[1], w[0]])", "became"
    ),
    "a file that is read once, and drifts by a last digit": hoisted(
        f"{DRIFT}\nn = sess.run({READ})", f"op = {READ}", f"{DRIFT}\nn = sess.run(op)", "step 2"
    ),
    "a wrong NumPy port": inside(
        "print(sess.run(tf.square(cost)))", "print(cost * 2)", "printed line 1"
    ),
    "a step less": edited("range(8)", "range(7)", "only the original"),
    "a step less, far on": (
        rewritten(training("pass"), "range(8)", "range(30)"),
        rewritten(training("pass"), "range(8)", "range(29)"),
        "only the original",
    ),
    "another command": inside(
        "os.system('echo %d' % i)", "os.system('echo 0')", "echo 1", "import os"
    ),
    "a step more": edited("range(8)", "range(9)", "only the new version"),
    "training twice": inside(ROW, ROW + "\nsess.run(train, feed)", "step 2"),
    "a lost draw from NumPy": inside("np.random.rand()", "pass", "step 2"),
    "a lost initializer": edited("sess.run(tf.global_variables_initializer())", "", "failed with"),
    "a name that is gone": inside(ROW, "row = sess.run(op)", "NameError"),
    "much slower": inside(ROW, ROW + "\ntime.sleep(0.4)", "a step takes", "import time"),
}


OF_ONE_ORIGINAL = [name for name in WRONG if WRONG[name][0] == training(ROW)]


@pytest.fixture(scope="module")
def verdict_on_rewrite(tmp_path_factory):
    rewrites = {name: WRONG[name][1] for name in OF_ONE_ORIGINAL}
    with one_original(tmp_path_factory.mktemp("row"), training(ROW), rewrites) as verdict_on:
        yield verdict_on


@bulk
@pytest.mark.parametrize("name", OF_ONE_ORIGINAL)
def test_a_wrong_rewrite_of_one_fetch_is_different(name, verdict_on_rewrite):
    assert_different(verdict_on_rewrite(name), WRONG[name][2])


@bulk
@pytest.mark.parametrize("name", [name for name in WRONG if name not in OF_ONE_ORIGINAL])
def test_a_wrong_rewrite_is_different(name, tmp_path):
    before, after, sign = WRONG[name]
    assert_different(verify(tmp_path, before, after), sign)


@always
def test_a_wrong_rewrite_far_into_the_run_is_reached(tmp_path):
    before = rewritten(training(f"if i % 100 == 99:\n    {ROW}"), "range(8)", "range(10 ** 9)")
    verdict = verify(tmp_path, before, rewritten(before, "w[0]", "w[1]"))
    assert_different(verdict, "step 100")


WARM_UP = "for k in range(40):\n    sess.run(w)\n"
LONG = "for i in range(99):\n    sess.run(w)\n"
SCALED = "def scaled(i):\n    sess.run(w * float(i))\n"
# Each is right on its first pass, and that pass alone falls within the steps that were asked for.
STALE = {
    "after a warm-up": (WARM_UP, "for i in range(9):\n    sess.run(w * float(i))"),
    "run long after it is built": (
        "for i in range(9):\n    op = w * float(i)\n",
        "    for k in range(20):\n        sess.run(w)\n    sess.run(op)",
    ),
    "in a rare lambda": (
        "scaled = lambda i: sess.run(w * float(i))\nfor i in range(99):\n    sess.run(w)\n",
        "    if i % 40 == 0:\n        scaled(i)",
    ),
    "in a lambda that is first called late": (
        "scaled = lambda i: sess.run(w * float(i))\nfor i in range(99):\n    sess.run(w)\n",
        "    if i % 40 == 39:\n        scaled(i)",
    ),
    "on the line of its test": (LONG, "    if i % 40 == 0: sess.run(w * float(i))"),
    "in a conditional expression": (LONG, "    got = None if i % 40 else sess.run(w * float(i))"),
    "in the second of two changed branches": (
        LONG + "    if i < 40:\n        sess.run(w * (0 * float(i)))\n",
        "    else:\n        sess.run(w * float(i))",
    ),
    "in a helper that each epoch calls twice": (
        SCALED + "for epoch in range(3):\n    scaled(epoch)\n    scaled(0)\n",
        "    for k in range(40):\n        sess.run(w)",
    ),
    "after a short inner loop": (
        "for i in range(3):\n    for k in range(2):\n        sess.run(w * float(i))\n",
        "    for k in range(40):\n        sess.run(w)",
    ),
    "in a long inner loop": (
        "for i in range(3):\n",
        "    for k in range(40): sess.run(w * float(i))",
    ),
    "after a warm-up within the loop": (
        "for k in range(99):\n    i = max(k - 40, 0)\n",
        "    sess.run(w * float(i))",
    ),
    "in a helper that warms up by itself": (
        "def scaled(k):\n    i = k // 40\n    sess.run(w * float(i))\n",
        "for k in range(99):\n    scaled(k)",
    ),
    "in a helper that a warm-up has called": (
        SCALED + "for k in range(40):\n    scaled(0)\n",
        "for k in range(3):\n    scaled(k)",
    ),
    "in a rare comprehension": (
        "for i in range(-3, 99):\n    sess.run(w)\n",
        "    if i % 40 == 0:\n        sess.run([w * float(i) for _ in range(3)])",
    ),
}


@bulk
@pytest.mark.parametrize("name", STALE)
def test_the_result_of_the_second_pass_is_compared(name, tmp_path):
    before = training("pass", after="".join(STALE[name]))
    verdict = verify(tmp_path, before, rewritten(before, "float(i)", "0.0"))
    assert_different(verdict, "became")


@bulk
def test_a_helper_that_the_setup_calls_is_awaited_in_the_loop(tmp_path):
    before = training("if i == 40:\n    scaled(i)", SCALED + "scaled(0)")
    before = rewritten(before, "range(8)", "range(99)")
    assert_different(verify(tmp_path, before, rewritten(before, "float(i)", "0.0")), "step 41")


@bulk
def test_a_run_added_after_a_long_loop_is_reached(tmp_path):
    before = rewritten(training("pass", after="# added"), "range(8)", "range(40)")
    after = rewritten(before, "# added", "sess.run(train, feed)")
    assert_different(verify(tmp_path, before, after), "Variable")


@bulk
def test_a_rewrite_that_leaks_memory_is_rejected(tmp_path):
    before = rewritten(training("pass", "kept = []"), "range(8)", "range(10 ** 9)")
    after = rewritten(before, "pass", "kept.append(np.ones(1 << 17))")
    assert_different(verify(tmp_path, before, after, steps=40), "memory grows by 1.0 MiB")


RARE = {
    "a branch": "if i % 70 == 69:\n    rate.load(0.5, sess)\n" + ROW,
    "a branch by chance": "if random.random() < 0.01:\n    rate.load(0.5, sess)\n" + ROW,
    "a guard": f"if i != 70:\n    {ROW}",
    "a conditional expression": "row = sess.run(w[0 if i < 70 else 1])",
}


@bulk
@pytest.mark.parametrize("name", RARE)
def test_what_only_the_new_version_does_rarely_is_reached(name, tmp_path):
    versions = (training(code, "import random") for code in (ROW, RARE[name]))
    endless = (rewritten(text, "range(8)", "range(10 ** 9)") for text in versions)
    assert_different(verify(tmp_path, *endless), "step")
