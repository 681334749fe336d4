"""What is reported, what is refused, and what goes away with the queues."""

from textwrap import dedent

import pytest
from support.corpus import load_case

import tfhoist

START = """\
import tensorflow as tf
from tensorflow.python.training import input as private

SPEC = {"ids": tf.VarLenFeature(tf.int64), "label": tf.FixedLenFeature([], tf.int64)}
names = tf.train.string_input_producer(["a", "b"])
"""
READ = "_, record = tf.TFRecordReader().read(names)\n"
BATCH = READ + "batch = tf.train.batch([record], 4)\n"
PARSE = READ + "row = tf.parse_single_example(record, SPEC)\n"
STORE = (
    PARSE
    + """\
stored, info = private._store_sparse_tensors([row["ids"], row["label"]], False, tf.constant(True))
queue = tf.FIFOQueue(9, private._dtypes([stored]), private._shapes([stored], None, False))
private._enqueue(queue, stored, 1, False, tf.constant(True))
"""
)
RESTORE = "raw = queue.dequeue_many(4)\nids, label = private._restore_sparse_tensors(raw, info)\n"
SESSION = """\
with tf.Session() as sess:
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
"""


@pytest.fixture
def fix(tmp_path):
    def fix(code, start=START, **settings):
        script = tmp_path / "main.py"
        script.write_text(start + dedent(code))
        repair = tfhoist.fix([tmp_path], **settings)
        assert not repair.errors
        return repair, script.read_text()

    return fix


def test_a_floor_is_no_choice_of_release(fix, tmp_path):
    (tmp_path / "requirements.txt").write_text("tensorflow>=1.0.0\n")
    repair, text = fix(BATCH + SESSION)

    assert "drop_remainder=True" in text
    advice = repair.original.findings[0].advice
    assert all(words in advice for words in ("needs 1.10", "requirements.txt", "--target-tf"))


@pytest.mark.parametrize(
    ("readme", "safety"),
    [
        ("TensorFlow 1.0.0", "unsafe"),
        ("tensorflow (tested on r1.0, r1.2)", "unsafe"),
        ("TensorFlow v1.0+", "safe"),
    ],
)
def test_a_readme_that_names_releases_without_datasets(fix, tmp_path, readme, safety):
    (tmp_path / "README.md").write_text(readme)
    repair, _ = fix(BATCH + SESSION)

    (finding,) = repair.original.findings
    assert finding.fix == safety
    assert all(words in finding.advice for words in ("needs 1.", "README.md"))


def test_the_patch_runs_on_the_whole_range_where_that_is_as_plain(fix, tmp_path):
    (tmp_path / "requirements.txt").write_text("tensorflow>=1.4,<2\n")
    repair, text = fix(BATCH)

    assert "tf.contrib.data.batch_and_drop_remainder(4)" in text
    assert "needs" not in repair.original.findings[0].advice


@pytest.mark.parametrize(
    ("line", "assumption"),
    [
        ("record = vendor.augment(record)", "creates no Variable, table or summary"),
        ("tf.add_to_collection('records', record)", "nothing reads what"),
        ("print(record)", "may print another name"),
    ],
)
def test_what_the_source_does_not_show_makes_it_unsafe(fix, line, assumption):
    repair, _ = fix(f"import vendor\n{READ}{line}\nbatch = tf.train.batch([record], 4)\n")

    (finding,) = repair.left
    assert finding.fix == "unsafe"
    assert assumption in finding.reason


def test_a_queue_that_python_fills_is_reported(fix):
    code = """
        queue = tf.FIFOQueue(9, [tf.int32], [[]])
        put, batch = queue.enqueue([tf.placeholder(tf.int32, [])]), queue.dequeue_many(3)
        """
    repair, _ = fix(code, start="import tensorflow as tf\n")

    assert ["from_generator" in finding.reason for finding in repair.left] == [True]


def test_a_queue_that_only_demonstrates_is_no_pipeline(fix):
    code = """
        queue, value = tf.FIFOQueue(9, [tf.int32], [[]]), tf.placeholder(tf.int32, [])
        put, take = queue.enqueue([value]), queue.dequeue()
        with tf.Session() as sess:
            sess.run(put, {value: 1})
            sess.run(put, {value: 2})
            print(sess.run(take))
        """
    repair, _ = fix(code, start="import tensorflow as tf\n")

    assert not repair.original.findings


@pytest.mark.parametrize("restores", [False, True])
def test_a_library_that_stores_has_to_restore(fix, restores):
    code = """
        def push(queue, columns):
            handles, info = private._store_sparse_tensors(columns, True, tf.constant(True))
            private._enqueue(queue, handles, 1, True, tf.constant(True))
            return info
        """
    if restores:
        code += """
        def pull(queue, info):
            return private._restore_sparse_tensors(queue.dequeue_many(4), info)
        """
    repair, _ = fix(code, start=START.partition("SPEC")[0])

    assert [f.rule for f in repair.original.findings] == ([] if restores else ["sparse-queue-leak"])


@pytest.mark.parametrize(
    ("example", "is_shuffled_first"),
    [
        ("tf.strings.to_number(record) + tf.random_normal([])", True),
        ("tf.py_func(input, [record], tf.string)", False),
    ],
)
def test_it_shuffles_before_the_map_only_where_that_mixes_as_well(fix, example, is_shuffled_first):
    _, text = fix(
        f"{READ}batch = tf.train.shuffle_batch([{example}], 4, 99, 9)\n", unsafe_fixes=True
    )

    assert (text.index(".shuffle(99)") < text.index(".map(")) == is_shuffled_first


def test_a_helper_that_only_reads_goes(fix):
    code = """
        def next_record(queue):
            _, record = tf.TFRecordReader().read(queue)
            return record
        batch = tf.train.batch([next_record(names)], 4)
        """
    _, text = fix(code)

    assert "tf.data" in text
    assert "next_record" not in text
    assert ".map(" not in text


def test_a_parameter_that_only_the_queue_used_goes(fix):
    code = """
        def batches(size, least,
                    scale):
            (row,) = tf.train.slice_input_producer([[1, 2, 3]])
            return tf.train.shuffle_batch([row * scale], size, 200, least)
        batch = batches(2, 100, scale=3)
        """
    _, text = fix(code, start="import tensorflow as tf\n")

    assert "def batches(size,\n            scale):" in text
    assert "batches(2, scale=3)" in text


def test_comments_go_with_their_code(fix):
    code = """
        number = tf.strings.to_number(record)

        # Augmentation.

        number = number * 2
        number = number + 1

        # number = tf.abs(number)

        batch = tf.train.batch([number], 4)
        """
    _, text = fix(READ + dedent(code))

    function = text[text.index("def parse_record") : text.index("dataset = ")]
    assert "    # Augmentation.\n" in function
    assert "    # number = tf.abs(number)\n" in function
    assert text.count("#") == 2


def test_a_coordinator_that_stays_joins_no_threads(fix):
    _, text = fix(
        BATCH + SESSION + "    coord.request_stop(ValueError())\n    coord.join(threads)\n"
    )

    assert "coord.join()" in text
    assert "threads" not in text


def test_a_unit_test_is_left_alone(fix):
    code = """
        class ReaderTest(tf.test.TestCase):
            def test_names(self):
                tf.train.string_input_producer(["a"]).dequeue()
        """
    repair, _ = fix(code, start="import tensorflow as tf\n")

    assert not repair.original.findings


def test_a_queue_of_tokens_is_no_pipeline(fix):
    code = """
        done = tf.FIFOQueue(2, tf.int32, shared_name="done")
        signal, wait = done.enqueue(1), done.dequeue()
        """
    repair, _ = fix(code, start="import tensorflow as tf\n")

    assert not repair.original.findings


@pytest.mark.parametrize(
    ("code", "release", "cause"),
    [
        (STORE, "1.15", "nothing in sight restores them"),
        (STORE + RESTORE + "tf.Session().run(raw[1])", "1.15", "the raw dequeue is used"),
        (STORE + RESTORE + "tf.Session().run([raw[1], ids])", "1.15", None),
        (STORE + RESTORE + "tf.Session().run(label)", "1.15", None),
        (PARSE + "tf.Session().run(tf.train.batch(row, 4)['label'])", "1.4", "only when"),
        (PARSE + "tf.Session().run(tf.train.batch(row, 4))", "1.4", None),
        (PARSE + "tf.Session().run(tf.train.batch(row, 4)['label'])", "1.15", None),
        (PARSE + "tf.train.maybe_batch(row, row['label'] > 0, 4)", "1.15", None),
    ],
)
def test_a_handle_that_is_not_surely_restored_is_a_leak(fix, code, release, cause):
    repair, _ = fix(code + "\n", target_tf=release)

    leaks = [f.message for f in repair.original.findings if f.rule == "sparse-queue-leak"]
    assert len(leaks) == (cause is not None)
    assert all(cause in message for message in leaks)


def test_with_the_second_rule_off_only_leaking_pipelines_are_converted(tmp_path):
    leaking, plain = (
        load_case(f"queue_{n}").copy(tmp_path) for n in ("dropped_rows", "single_lines")
    )

    assert tfhoist.fix([leaking], ignore=["queue-pipeline"]).changes
    assert not tfhoist.check([leaking]).findings
    assert not tfhoist.fix([plain], ignore=["queue-pipeline"]).changes


@pytest.mark.parametrize(
    ("code", "is_batched_first"),
    [
        ("tf.train.batch([row['ids'], tf.cast(row['label'], tf.float32) / 2], 4)", True),
        ("tf.train.batch([row['ids'], tf.reshape(row['label'], [1])], 4)", False),
        ("tf.train.batch([row['label'] + tf.random_uniform([], 0, 9, tf.int64)], 4)", False),
        ("tf.train.batch([row['label'], 1], 4)", False),
    ],
)
def test_it_parses_after_batching_only_where_that_is_the_same(fix, code, is_batched_first):
    _, text = fix(f"{PARSE}batch = {code}\n")

    assert (text.index(".batch(") < text.index(".map(")) == is_batched_first
    assert ("parse_single_example" not in text) == is_batched_first


@pytest.mark.parametrize(
    ("code", "stays"),
    [
        ("    coord.request_stop()\n    coord.join(threads)\n", False),
        ("    try:\n        sess.run(batch)\n    finally: coord.join(threads)\n", False),
        ("    while not coord.should_stop():\n        coord.request_stop()\n", True),
        ("    coord.request_stop(ValueError())\n    coord.join(threads)\n", True),
        (
            "    if not coord.should_stop():\n        sess.run(batch)\n    else:\n        exit()\n",
            False,
        ),
        ("    Worker(coord).start()\n", True),
        ("    import vendor\n", True),
        ("    tf.train.batch([tf.placeholder(tf.int32)], 2)\n", True),
    ],
)
def test_the_coordinator_goes_once_nothing_needs_it(fix, code, stays):
    _, text = fix(BATCH + SESSION + code)

    assert "tf.data" in text
    assert ("coord" in text) == stays
    assert "finally" not in text


def test_a_silenced_pipeline_keeps_its_queues_and_their_coordinator(fix):
    other = "tf.train.range_input_producer(3).dequeue()  # tfhoist: ignore\n"
    _, text = fix(BATCH + other + SESSION)

    assert "tf.data" in text
    assert other + SESSION in text


def test_a_fix_that_needs_a_file_that_was_not_given_is_refused(tmp_path):
    folder = load_case("queue_sparse_shuffle").copy(tmp_path)
    (folder / "pyproject.toml").touch()

    findings = tfhoist.check([folder / "main.py"]).findings

    assert [finding.reason_code for finding in findings] == ["file-not-given"]
    assert "sparse_queue.py" in findings[0].reason


@pytest.mark.parametrize(("count", "is_copied"), [(600, True), (200000, False)])
def test_a_very_long_list_is_not_copied_into_a_one_shot_iterator(fix, count, is_copied):
    start = f"""\
import tensorflow as tf
files, count = [], {count}
for index in range(count):
    files.append(str(index))
names = tf.train.string_input_producer(tf.convert_to_tensor(files))
"""
    repair, text = fix(BATCH + SESSION, start=start)

    assert not repair.left
    assert ("make_one_shot_iterator" in text) == is_copied
    assert ("sess.run(iterator.initializer)" in text) != is_copied


@pytest.mark.parametrize(
    ("between", "second", "is_added"),
    [("pass", "loads", False), ("pass", "not loads", True), ("loads = False", "loads", True)],
)
def test_an_empty_summary_only_where_every_branch_may_be_skipped(fix, between, second, is_added):
    code = f"""
        def build():
            tf.summary.histogram("batch", batch)

        def main(options):
            loads = False
            if options.images:
                loads = True
            if options.train or not loads:
                build()
            {between}
            if {second}:
                build()
            tf.Session().run(tf.summary.merge_all())
        """
    repair, text = fix(code, start=START + BATCH)

    assert not repair.left
    assert ("GraphKeys.SUMMARIES" in text) == is_added


@pytest.mark.parametrize(
    ("comment", "stays"),
    [("# make queue for tensorflow to read from", False), ("# Make a queue, in order!", True)],
)
def test_idle_readers_and_stale_comments_go(fix, comment, stays):
    code = f"""
        def inputs(files):
            with tf.name_scope("load"):
                spare = tf.WholeFileReader(name="spare")
            {comment}
            names = tf.train.string_input_producer(files)
            _, record = tf.TFRecordReader().read(names)
            return tf.train.batch([record], 4)

        batch = inputs(["a", "b"])
        """
    repair, text = fix(code, start="import tensorflow as tf\n")

    assert not repair.left
    assert "Reader" not in text
    assert "name_scope" not in text
    assert (comment in text) == stays
