"""What the probe turns off or leaves out must not hide a wrong rewrite."""

from verify.harness import (
    assert_different,
    assert_equivalent,
    bulk,
    one_original,
    program,
    rewritten,
)

PIPELINES = program("""
    Rows = tf.data.Dataset.from_tensor_slices
    pairs = np.arange(12).reshape(6, 2)
    def batches(data):
        return data.repeat().batch(3).make_one_shot_iterator().get_next()
    def queued(rows, seed=None):
        return tf.train.batch([tf.train.input_producer(rows, seed=seed).dequeue()], 3)
    fetches = ...
    sess = tf.Session()
    tf.train.start_queue_runners(sess)
    for i in range(12):
        sess.run(fetches)
""")
REPORTS = program("""
    import logging, sys
    log = logging.getLogger("report")
    log.propagate = False
    log.setLevel(logging.INFO)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(epoch)d %(message)s"))
    log.addHandler(handler)
    writer = tf.summary.FileWriter("logs")
    x = tf.placeholder(tf.float32, [])
    share = tf.summary.scalar("fraction_of_hits", x)
    sess = tf.Session()
    negated = -x
    for i in range(3):
        got = sess.run(-x, {x: i})
        writer.add_summary(sess.run(share, {x: i}), i)
        log.info("done", extra={"epoch": i})
        print(i, "of 3:", len(sess.graph.get_operations()))
        print("+", len(sess.graph.get_operations()) - 2)
        print("row", file=sys.stdout)
    open("result.txt", "w").write("three rows")
""")
SUMMARY_OP = program("""
    from tensorflow.compat.v2 import summary as v2
    writer = v2.create_file_writer("logs")
    def logged(step):
        with writer.as_default():
            return v2.write("rate", 0.5, step)
    step = tf.placeholder(tf.int64, [])
    sess = tf.Session()
    sess.run(writer.init())
    op = None
    for i in range(3):
        sess.run(logged(i), {step: i})
""")


def assert_verdicts(folder, before, right, wrong):
    """`wrong` maps each edit of the right rewrite to a piece of the reason that it must get."""
    rewrites = {edit: rewritten(right, *edit) for edit in wrong}
    with one_original(folder, before, {"right": right, **rewrites}) as verdict_on:
        assert_equivalent(verdict_on("right"))
        for edit, sign in wrong.items():
            assert_different(verdict_on(edit), sign)


@bulk
def test_a_step_that_goes_by_position_stays_before_the_shuffle(tmp_path):
    source = "Rows(pairs).shuffle(6)"
    wrong = {
        (source, "Rows(np.arange(16).reshape(8, 2)).shuffle(8).take(6)"): "before a `take`",
        (source, "Rows(np.arange(-2, 12).reshape(7, 2)).shuffle(7).skip(1)"): "before a `skip`",
        (source, "Rows(pairs.repeat(2, 0)).shuffle(12).shard(2, 0)"): "before a `shard`",
        (source, "Rows(np.arange(12)).shuffle(12).batch(2)"): "it has a shuffle of 12",
    }
    before = rewritten(PIPELINES, "...", "queued(pairs)")
    right = rewritten(PIPELINES, "...", f"batches({source})", "repeat()", "repeat().take(99)")
    assert_verdicts(tmp_path, before, right, wrong)


@bulk
def test_shuffles_with_one_seed_stay_in_step(tmp_path):
    before = rewritten(PIPELINES, "...", "queued(pairs, 4), queued(-pairs, 4)")
    port = "batches(Rows(pairs).shuffle(6, 4)), batches(Rows(-pairs).shuffle(6, seed=4))"
    wrong = {(", seed=4", ""): "no longer shares its seed"}
    assert_verdicts(tmp_path, before, rewritten(PIPELINES, "...", port), wrong)


@bulk
def test_what_is_reported_has_to_arrive(tmp_path):
    wrong = {
        ('hits", x', 'hits", x + 1'): "fraction_of_hits",
        ("    log.info", "    writer.close()\n    log.info"): "the summaries in logs",
        ("log.addHandler(handler)", ""): "printed line 1",
        ('"epoch": i', '"epoch": 0'): "(epoch: 0)",
        ('print(i, "of', 'print(0, "of'): "'0 of 3",
        ("sys.stdout", "sys.stderr"): "to standard error",
        ("negated = -x", "negated = 0 - x", "three rows", "one row"): "result.txt",
    }
    assert_verdicts(tmp_path, REPORTS, rewritten(REPORTS, "run(-x", "run(negated"), wrong)


@bulk
def test_the_step_of_a_summary_op_has_to_move(tmp_path):
    right = rewritten(SUMMARY_OP, "logged(i)", "op", "op = None", "op = logged(step)")
    wrong = {("= logged(step)", "= logged(0)"): "TensorBoard's logs"}
    assert_verdicts(tmp_path, SUMMARY_OP, right, wrong)
