"""A queue pipeline against its port to tf.data."""

import re

import pytest
from verify.harness import (
    always,
    assert_different,
    assert_equivalent,
    bulk,
    command,
    one_original,
    other_python,
    program,
    rewritten,
    verify,
)

import tfhoist
from tfhoist.report.measurements import headline

FRAME = program("""
    files = []
    for part in range(3):
        files.append("part%d.tfr" % part)
        with tf.python_io.TFRecordWriter(files[-1]) as writer:
            for i in range(10 * part, 10 * part + 10):
                example = tf.train.Example()
                example.features.feature["items"].float_list.value.extend([i] * (1 + i % 3))
                example.features.feature["label"].float_list.value.append(i)
                writer.write(example.SerializeToString())

    def parse(record):
        spec = {"items": tf.VarLenFeature(tf.float32), "label": tf.FixedLenFeature([], tf.float32)}
        found = tf.parse_single_example(record, spec)
        return tf.reduce_sum(found["items"].values) + tf.random_uniform([]), found["label"]

    # pipeline
    w = tf.Variable(tf.random_normal([1]))
    loss = tf.reduce_mean(tf.square(w * x - y), name="loss")
    train = tf.train.AdamOptimizer(0.01).minimize(loss)
    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        tf.train.start_queue_runners(sess, tf.train.Coordinator(), daemon=False)
        while True:
            print(sess.run([loss, train, y]))
""")
QUEUE = """\
names = tf.train.string_input_producer(files)
read = lambda: parse(tf.TFRecordReader().read(names)[1])
x, y = tf.train.shuffle_batch(read(), 4, capacity=20, min_after_dequeue=8, num_threads=3)"""
DATASET = """\
data = tf.data.Dataset.from_tensor_slices(files).shuffle(3).repeat()
data = data.flat_map(tf.data.TFRecordDataset).map(parse, num_parallel_calls=3)
x, y = data.shuffle(20).batch(4).prefetch(1).make_one_shot_iterator().get_next()"""
APART = "tf.data.Dataset.zip((data.map(lambda x, y: x), data.map(lambda x, y: y).shuffle(20)))"

WRONG = {
    "a lost shuffle": (".shuffle(20)", "", "lacks the shuffle of 20 records"),
    "a lost file shuffle": (".shuffle(3)", "", "lacks the shuffle of 3"),
    "a tiny buffer": (".shuffle(20)", ".shuffle(4)", "it has a shuffle of 4"),
    "shuffled batches": (".shuffle(20).batch(4)", ".batch(4).shuffle(20)", "20 batches"),
    "a file shuffle across epochs": (
        ".shuffle(3).repeat()",
        ".repeat().shuffle(3)",
        "after repeat",
    ),
    "a cached file shuffle": (".shuffle(3)", ".shuffle(3).cache()", "the same in every epoch"),
    "a shuffle whose result is dropped": (
        "x, y = data.shuffle(20)",
        "data.shuffle(20)\nx, y = data",
        "that is never read",
    ),
    "a lost file": ("slices(files)", "slices(files[:2])", "step 6"),
    "another batch size": ("batch(4)", "batch(5)", "step 1"),
    "a frozen augmentation": (
        "+ tf.random_uniform([])",
        "+ tf.py_func(lambda: np.float32(0.5), [], tf.float32)",
        "step 1",
    ),
}


def with_pipeline(pipeline, frame=FRAME):
    return rewritten(frame, "# pipeline", pipeline)


@always
def test_a_right_port_is_equivalent_and_says_what_was_not_compared(tmp_path):
    verdict = verify(tmp_path, with_pipeline(QUEUE), with_pipeline(DATASET))
    assert_equivalent(verdict)
    assert "the same shuffles are present; order not compared" in verdict.notes[0]
    gains = r"losses identical, .* memory .*-> .*iB, .* ms a step -> .* ms with one input thread"
    assert re.fullmatch(gains, headline(verdict))
    assert "ops" not in headline(verdict)


@pytest.fixture(scope="module")
def verdict_on_port(tmp_path_factory):
    ports = {name: rewritten(with_pipeline(DATASET), *WRONG[name][:2]) for name in WRONG}
    with one_original(tmp_path_factory.mktemp("queue"), with_pipeline(QUEUE), ports) as verdict_on:
        yield verdict_on


@bulk
@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_port_is_different(name, verdict_on_port):
    assert_different(verdict_on_port(name), WRONG[name][2])


@bulk
def test_an_augmentation_left_outside_the_map_is_different(tmp_path):
    after = rewritten(
        with_pipeline(DATASET),
        *("+ tf.random_uniform([])", "+ noise"),
        *("def parse", "noise = tf.random_uniform([])\ndef parse"),
        "x, y = data.shuffle(20).batch(4).prefetch(1).make_one_shot_iterator().get_next()",
        "rows = data.shuffle(20).batch(4).make_initializable_iterator()\nx, y = rows.get_next()",
        *("tf.local_variables_initializer()", "rows.initializer"),
    )
    assert_different(verify(tmp_path, with_pipeline(QUEUE), after), "step 1")


@bulk
@pytest.mark.parametrize(
    ("old", "new", "sign"),
    [
        ("data.shuffle(20)", APART, "one part of a zip"),
        ("\nw = ", "\n_, y = data.batch(4).make_one_shot_iterator().get_next()\nw = ", "separate"),
    ],
    ids=["zipped", "two iterators"],
)
def test_labels_shuffled_apart_from_their_features_are_different(old, new, sign, tmp_path):
    frame = rewritten(FRAME, " + tf.random_uniform([])", "")
    after = rewritten(with_pipeline(DATASET, frame), old, new)
    assert_different(verify(tmp_path, with_pipeline(QUEUE, frame), after), sign)


@bulk
@pytest.mark.parametrize(
    "order",
    [
        "from_tensor_slices(files).shuffle(3, seed=5).repeat()",
        "from_tensors(files).repeat().map(lambda f: tf.random_shuffle(f, seed=5))"
        ".flat_map(tf.data.Dataset.from_tensor_slices)",
    ],
    ids=["another order", "the same order"],
)
def test_a_seeded_producer(order, tmp_path):
    queue = rewritten(QUEUE, "(files)", "(files, seed=5)")
    port = rewritten(DATASET, "from_tensor_slices(files).shuffle(3).repeat()", order)
    assert_equivalent(verify(tmp_path, with_pipeline(queue), with_pipeline(port)))


@bulk
def test_joined_readers(tmp_path):
    joined = rewritten(QUEUE, "batch(read()", "batch_join([read(), read()]", ", num_threads=3", "")
    port = rewritten(
        DATASET, "flat_map(tf.data.TFRecordDataset", "interleave(tf.data.TFRecordDataset, 2"
    )
    verdict = verify(tmp_path, with_pipeline(joined), with_pipeline(port))
    assert_equivalent(verdict)
    assert any("joined queue" in note for note in verdict.notes)


@pytest.mark.tensorflow
def test_a_port_on_tensorflow_1_4(tmp_path):
    run = command(python=other_python("TFHOIST_TEST_PYTHON27"))
    frame = rewritten(FRAME, ".compat.v1", "", "tf.disable_v2_behavior()", "")
    before, after = with_pipeline(QUEUE, frame), with_pipeline(DATASET, frame)
    assert_equivalent(verify(tmp_path / "right", before, after, run=run))
    wrong = verify(tmp_path / "wrong", before, rewritten(after, ".shuffle(20)", ""), run=run)
    assert_different(wrong, "lacks the shuffle")


@bulk
def test_the_sparse_leak_shows_in_the_memory_slope(tmp_path):
    frame = program("""
        row = tf.SparseTensor(np.arange(500).reshape(500, 1), np.ones(500, "float32"), [500])
        # pipeline
        with tf.Session() as sess:
            tf.train.start_queue_runners(sess)
            while True:
                got = sess.run(labels)
    """)
    queue = """\
from tensorflow.python.training.input import _store_sparse_tensors
stored, _ = _store_sparse_tensors([row, tf.constant(1)], False, tf.constant(True))
_, labels = tf.train.batch(stored, 100)"""
    port = """\
data = tf.data.Dataset.from_tensors((row, 1)).repeat().batch(100)
_, labels = data.make_one_shot_iterator().get_next()"""
    leaking = rewritten(
        with_pipeline(queue, frame), '"float32"),', '"float32") + tf.random_uniform([]),'
    )
    verdict = verify(tmp_path, leaking, with_pipeline(port, frame), steps=50)
    assert_equivalent(verdict)
    assert verdict.before.memory_grows
    assert not verdict.after.memory_grows


@bulk
def test_a_shuffle_has_to_stay_in_its_own_pipeline(tmp_path):
    frame = program("""
        def inputs(rows, training):
            # pipeline
        train, test = inputs(np.arange(40), True), inputs(np.arange(40, 80), False)
        sess = tf.Session()
        tf.train.start_queue_runners(sess)
        while True:
            sess.run(train)
            sess.run(test)
    """)
    queue = "return tf.train.batch(tf.train.slice_input_producer([rows], shuffle=training), 4)"
    port = (
        "data = tf.data.Dataset.from_tensor_slices(rows).shuffle(40 if training else 1)\n"
        "    return data.repeat().batch(4).make_one_shot_iterator().get_next()"
    )
    right = with_pipeline(port, frame)
    ports = {"right": right, "wrong": rewritten(right, "if training", "if not training")}
    with one_original(tmp_path, with_pipeline(queue, frame), ports) as verdict_on:
        assert_equivalent(verdict_on("right"))
        assert_different(verdict_on("wrong"), "in another pipeline")


@pytest.mark.tensorflow
def test_buckets_and_a_changed_header_on_tensorflow_1_4(tmp_path):
    run = command(python=other_python("TFHOIST_TEST_PYTHON27"))
    before = """\
import tensorflow as tf
def rows(size, capacity=8):
    (row,) = tf.train.slice_input_producer([[1, 2, 3, 4]], capacity=capacity)
    return tf.contrib.training.bucket_by_sequence_length(row, [row], size, [3])[1][0]
summary = tf.summary.scalar("total", tf.reduce_sum(rows(2)))
merged = tf.summary.merge_all()
with tf.Session() as sess:
    tf.train.start_queue_runners(sess)
    for step in range(1):
        sess.run(merged)
"""
    (tmp_path / "main.py").write_text(before)
    tfhoist.fix([tmp_path], target_tf="1.4")
    after = (tmp_path / "main.py").read_text()

    assert "def rows(size):" in after
    assert_equivalent(verify(tmp_path / "both", before, after, run=run))


@pytest.mark.tensorflow
def test_every_bucket_of_the_original_is_emptied(tmp_path):
    run = command(python=other_python("TFHOIST_TEST_PYTHON27"))
    # The pause lets each batch pass before the next bucket fills.
    before = """\
import time
import tensorflow as tf
def slowly(row):
    time.sleep(0.02)
    return row
(row,) = tf.train.slice_input_producer([[1, 2, 3, 4]], shuffle=False)
late = tf.reshape(tf.py_func(slowly, [row], tf.int32), [])
rows = tf.contrib.training.bucket_by_sequence_length(late, [late], 2, [3], capacity=2)[1][0]
with tf.Session() as sess:
    tf.train.start_queue_runners(sess)
    for step in range(8):
        print(sess.run(rows))
"""
    start, end = before.index("(row,)"), before.index("with tf.Session")
    port = "data = tf.data.Dataset.from_tensor_slices([[1, 2], [3, 4]]).repeat()\n"
    after = (
        before[:start] + port + "rows = data.make_one_shot_iterator().get_next()\n" + before[end:]
    )
    assert_equivalent(verify(tmp_path / "right", before, after, run=run))

    verdict = verify(tmp_path / "other", before, rewritten(after, "[3, 4]]", "[3, 5]]"), run=run)
    assert verdict.verdict == "inconclusive"
    assert "buckets" in verdict.reason
