"""A converted pipeline reads as if it had been ported by hand."""

import json
import re
from pathlib import Path
from textwrap import dedent

import pytest

import tfhoist

PROGRAMS = Path(__file__).with_name("programs")
LINES = """\
names = tf.train.string_input_producer(["a", "b"], shuffle=False)
_, line = tf.TextLineReader().read(names)
batch = tf.train.batch([line], 4)
"""
WITH_A_VARIABLE = """\
(row,) = tf.train.slice_input_producer([[1, 2, 3]])
batch = tf.train.batch([row + offset], 2)
"""


@pytest.fixture
def fix(tmp_path):
    def fix(*parts):
        script = tmp_path / "main.py"
        script.write_text("import tensorflow as tf\n" + "".join(map(dedent, parts)))
        repair = tfhoist.fix([tmp_path], target_tf="1.15")
        assert not repair.errors
        return repair, script.read_text()

    return fix


@pytest.mark.parametrize(
    ("program", "written", "left_out"),
    [
        (
            "named_columns",
            "(filename, label):\n        # One example.\n        width = 2\n",
            ("queue", "repeat(1)", "row["),
        ),
        ("named_columns", "prefetch(room // 2 + 1)", ("first", "(*")),
        ("named_columns", "([[1, 2], [3, 4], [5, 6]])\n", ("only_column", "6]],)")),
        ("object_batched_by_two_callers", "self.dataset.batch(", ("queue", "list(row)")),
        ("batches_or_singles_by_mode", "tf.data.TextLineDataset(files)", ("self.names",)),
        ("relayed_errors", "except tf.errors.OutOfRangeError:", ("coord", "thread", "QUEUE")),
        ("row_on_self", "def decode(self, high, low):", ("self.row", "self.pair")),
        ("row_on_self", "dataset.map(self.decode)", ()),
        ("row_on_self", "dataset.map(read)", ("self.queue", "one_value", "((values,))")),
        ("row_on_self", "def scaled(self, value, factor):", ("self.lone", "row[")),
        (
            "reader_with_coordinator",
            "def decode(image, label, scale):",
            ("coord ", "coord)", "batch_list"),
        ),
        ("reader_with_coordinator", "drop_remainder=True).prefetch(1)\n", ("input_queue",)),
        ("frames_in_a_loop", "from_tensor_slices(tuple(columns))", ("preprocess_", "ix=ix")),
        (
            "pattern_listed_at_start",
            'list_files("*.csv", shuffle=False).repeat()',
            ("match_filenames",),
        ),
        ("ignored_thread_number", "scale(square, 0)", ("tf.case", "zip", "thread_id=thread_id")),
        ("work_beside_a_choice_of_queue", "            square = -square\n", ("prepare_", "pass")),
        ("parts_that_a_mode_lacks", "left, right = parse_record(line)", ()),
        ("readers_side_by_side", "source.rows(dataset, num_readers=copies)", ()),
        ("tf1_slim_training", "TABLE_INITIALIZERS", ("_IteratorStarter",)),
        ("threads_by_number", "tf.case(", ()),
        (
            "shuffled_before_decoding",
            "    if mixes:\n        dataset = dataset.shuffle(room)\n"
            "    dataset = dataset.map(parse_record)\n",
            ("gather",),
        ),
        (
            "shuffled_before_decoding",
            "shuffle(30)\n    dataset = dataset.map(tf.read_file)",
            (),
        ),
        ("started_in_a_callee", "sess.run(", ("_IteratorStarter", "queue")),
        ("session_of_a_model", "model.session.graph.get_collection(", ("Starter", "queue")),
        ("session_out_of_view", "_IteratorStarter(iterator)", ()),
        ("rearranged_tuples", "return [square, other, number, other_square]", ("arrange",)),
        ("rearranged_tuples", "numbers, squares = dataset.", ()),
        ("method_that_cannot_run", "self.image = ", ("dequeue", "self.label", "self.dataset")),
        ("batch_for_each_tower", "iterator()\nfor tower in", ("train.batch",)),
        ("examples_beside_the_batch", "\npairs = inputs(2)", ("example, batch",)),
    ],
)
def test_a_program_that_also_runs(fix, program, written, left_out):
    _, code = (PROGRAMS / f"{program}.py").read_text().split("\n", 1)
    code = re.sub(r"from harness import .*", "", code)
    _, text = fix("def tables():\n    return ['a', 'b']\n", code)

    assert written in text
    assert [word for word in left_out if word in text] == []


def test_a_whole_file_is_read_in_the_function_that_decodes_it(fix):
    _, text = fix("""
        _, data = tf.WholeFileReader().read(tf.train.string_input_producer(["a", "b"]))
        image = tf.image.decode_png(data)
        batch = tf.train.batch([tf.reshape(image, [4, 4])], 2, num_threads=4)
        """)

    assert "(filename):\n    data = tf.read_file(filename)\n" in text
    assert text.count(".map(") == 1


def test_each_file_keeps_its_own_header(fix):
    _, text = fix(LINES.replace("TextLineReader()", "TextLineReader(1)"))

    assert "lambda filename: tf.data.TextLineDataset(filename).skip(1)" in text


def test_names_comments_and_docstrings_say_queue_no_more(fix):
    _, text = fix('''
        def files():
            file_queue = tf.train.string_input_producer(["a", "b"])
            return file_queue

        def decode(file_queue):
            """Decode a line.

            Args:
                file_queue: A queue of strings
                    with the names.
            """
            _, line = tf.TextLineReader().read(file_queue)
            return tf.strings.to_number(line)

        def inputs():
            number = decode(files())
            # Batch the numbers using a queue.
            # (Internally uses a FIFOQueue.)
            return tf.train.batch([number], 4)

        batch = inputs()
        ''')

    assert "queue" not in text.lower()
    assert "# Batch the numbers.\n" in text
    assert "        line: A string tensor with one record.\n" in text


def test_a_flag_stays_in_use_or_is_named(fix):
    repair, text = fix("""
        FLAGS = tf.app.flags.FLAGS

        def numbers():
            names = tf.train.string_input_producer(["a", "b"], capacity=FLAGS.names)
            _, line = tf.TextLineReader().read(names)
            return tf.strings.to_number(line)

        batch = tf.train.batch([numbers()], 4, FLAGS.threads, FLAGS.ahead * 4)
        """)

    assert "num_parallel_calls=FLAGS.threads" in text
    assert "prefetch(FLAGS.ahead)" in text
    assert repair.original.findings[0].advice.endswith("has no use for `FLAGS.names`")


@pytest.mark.parametrize(
    ("start", "is_plain"),
    [
        ("sess = tf.InteractiveSession()\ntf.train.start_queue_runners()\n", True),
        ("sess = tf.InteractiveSession()\ntf.Session()\ntf.train.start_queue_runners()\n", False),
        (
            "with tf.train.Supervisor().managed_session() as sess:\n"
            "    tf.train.start_queue_runners(sess)\n",
            True,
        ),
        (
            "with tf.Session() as sess:\n"
            "    tf.train.start_queue_runners(sess)\n"
            "for runner in tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS):\n"
            "    runner.create_threads(tf.Session(), start=True)\n",
            False,
        ),
    ],
)
def test_a_starter_class_only_where_a_session_may_miss_the_initializer(fix, start, is_plain):
    _, text = fix("offset = tf.Variable(1)\n", WITH_A_VARIABLE, start)

    assert "iterator.initializer" in text
    assert ("_IteratorStarter" not in text) == is_plain
    assert ("start_queue_runners" not in text) == is_plain


@pytest.mark.parametrize(
    ("body", "cleanup", "elsewhere", "stays"),
    [
        ("run()", "self.coord.join(self.workers)", "pass", False),
        ("run()", "self.coord.join(self.workers); save()", "pass", True),
        ("run()", "pass", "pass", True),
        ("self.coord.request_stop()", "self.coord.join(self.workers)", "pass", True),
        ("run()", "self.coord.join(self.workers)", "self.coord.request_stop()", True),
    ],
)
def test_a_coordinator_that_only_relays_errors_goes(fix, body, cleanup, elsewhere, stays):
    code = f"""
        class Trainer(object):
            def train(self, sess):
                self.coord = tf.train.Coordinator()
                self.workers = tf.train.start_queue_runners(sess, self.coord)
                try:
                    {body}
                except tf.errors.OutOfRangeError:
                    print("done")
                except Exception as error:
                    self.coord.request_stop(error)
                finally:
                    {cleanup}

            def stop(self):
                {elsewhere}
        """
    _, text = fix(LINES, code)

    assert "tf.data" in text
    assert ("coord" in text) == ("except Exception" in text) == stays


@pytest.mark.parametrize("summary", ["", "tf.summary.scalar('left', left)"])
def test_an_example_that_one_branch_lacks_is_passed_by_a_plain_call(fix, summary):
    repair, text = fix(f"""
        def inputs(mode):
            _, line = tf.TextLineReader().read(tf.train.string_input_producer(["a", "b"]))
            left = tf.strings.to_number(line)
            {summary}
            if mode != "test":
                right = -left
            if mode == "train":
                return tf.train.batch([left, right], 4)
            return left

        batch = inputs(input())
        """)

    if summary:
        assert [finding.reason_code for finding in repair.left] == ["pipeline-control-flow"]
        assert "`right`" in repair.left[0].reason
    else:
        assert "        right = None\n" in text
        assert text.count("left, right = parse_record(line)") == 2


@pytest.mark.parametrize(("other_use", "count"), [("", 0), ("queued(tf.ones([2]))", 1)])
def test_a_helper_that_only_tests_use_is_left_alone(fix, other_use, count):
    code = f"""
        def queued(tensor):
            queue = tf.FIFOQueue(9, [tensor.dtype])
            tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue([tensor])]))
            return queue.dequeue()

        class BaseInputTest(object):
            def test_shape(self):
                self.assertIsNotNone(queued(tf.zeros([2])))

        {other_use}
        """
    repair, _ = fix(code)

    assert len(repair.original.findings) == count


DECODING_HELPER = """
    def load():
        _, line = tf.TextLineReader().read(tf.train.string_input_producer(["a"]))
        return {decoded}

    def train():
        number = load()
        return tf.train.shuffle_batch([number], 4, 50, 10)

    def test():
        return {other}

    batches = train(), test()
    """


@pytest.mark.parametrize(
    ("decoded", "other", "is_first"),
    [
        ("-tf.strings.to_number(line)", "None", True),
        ("-tf.strings.to_number(line)", "tf.train.batch([load()], 4)", False),
        ("tf.reshape(tf.py_func(len, [line], tf.int64), [])", "None", False),
    ],
)
def test_a_helper_shuffles_only_for_its_one_caller_and_in_any_order(fix, decoded, other, is_first):
    _, text = fix(DECODING_HELPER.format(decoded=decoded, other=other))

    assert (text.index(".shuffle(50)") < text.index(".map(")) == is_first


def test_producers_that_may_share_a_seed_keep_the_order_of_their_queues(fix):
    _, text = fix("""
        image, size = tf.train.slice_input_producer([["a", "b"], [1, 2]], seed=3)
        label = tf.train.string_input_producer(["x", "y"], seed=3).dequeue()
        batch = tf.train.batch([image, size, label], 2)
        """)

    assert text.count("tf.random_shuffle(") == 2


def test_a_row_stays_on_self_where_other_code_may_read_it(fix):
    _, code = (PROGRAMS / "row_on_self.py").read_text().split("\n", 1)
    _, text = fix(code, "print(hasattr(model, 'row'))\n")

    assert "self.row = " in text
    assert "self.pair" not in text


def test_what_a_helper_gave_is_named_or_goes_if_nothing_reads_it(fix):
    _, text = fix("""
        def read(files):
            _, data = tf.WholeFileReader().read(tf.train.string_input_producer(files))
            return tf.image.decode_png(data)

        def inputs(files):
            spare = read(files)
            image = tf.reshape(read(files), [4, 4])
            return tf.train.batch([image], 2)

        batch = inputs(["a", "b"])
        """)

    assert "(raw_image):" in text
    assert text.count("get_next") == 1


def test_a_parameter_that_is_given_a_dataset_says_so(fix):
    _, text = fix("""
        def batches(name_queue):
            _, line = tf.TextLineReader().read(name_queue)
            return tf.train.batch([line], 4)

        batch = batches(tf.train.string_input_producer(["a", "b"]))
        """)

    assert "def batches(name_dataset):" in text


@pytest.mark.parametrize(
    ("package", "stays"), [("distutils", False), ("main", False), ("feeder", True)]
)
def test_a_coordinator_that_only_joins_the_threads_goes(fix, package, stays):
    code = f"""
        import {package}
        sess = tf.Session()
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess=sess)
        sess.run(batch)
        coord.request_stop()
        coord.join(threads)
        """
    _, text = fix(LINES, code)

    assert ("coord" in text) == ("threads" in text) == stays


@pytest.mark.parametrize(("given", "is_added"), [("", False), (", key='other'", True)])
def test_a_summary_counts_if_a_helper_puts_it_in_the_default_collection(fix, given, is_added):
    code = f"""
        def watch(value, key=tf.GraphKeys.SUMMARIES):
            tf.summary.scalar("value", value, collections=[key])

        watch(tf.constant(1){given})
        tf.Session().run(tf.summary.merge_all())
        """
    _, text = fix(LINES, code)

    assert ("tf.constant('')" in text.replace('"', "'")) == is_added


def test_a_row_stays_on_self_where_a_later_method_reads_it(fix):
    repair, text = fix("""
        class Model(object):
            def inputs(self):
                self.row = tf.train.slice_input_producer([[1, 2], [3, 4]])
                return tf.train.batch([self.row[0] + 1], 2)

            def label(self):
                return self.row[1]

        model = Model()
        batch, label = model.inputs(), model.label()
        """)

    assert "slice_input_producer" in text
    assert [finding.reason_code for finding in repair.left] == ["examples-used-beside-batch"]


def test_comments_stand_above_the_links_that_they_speak_of(fix):
    _, text = fix("""
        def inputs(files):
            # Pass the names to a queue
            names = tf.train.string_input_producer(files, shuffle=False)  # oldest first
            # Define a reader and read the next line
            reader = tf.TextLineReader()
            _, line = reader.read(names)
            number = -tf.strings.to_number(line)
            # Create batches
            return tf.train.batch([number], 4)

        batch = inputs(["a", "b"])
        """)

    assert "# oldest first\n    dataset = tf.data.TextLineDataset(files).repeat()\n" in text
    assert "# Create batches\n    dataset = dataset.batch(" in text
    assert text.count("#") == 2


def test_a_seeded_draw_beside_the_example_code_is_safe(fix):
    repair, _ = fix("""
        import random

        def load(files):
            random.seed(0)
            random.shuffle(files)
            _, data = tf.WholeFileReader().read(tf.train.string_input_producer(files))
            return tf.reshape(tf.image.decode_png(data), [4, 4])

        batch = tf.train.batch([load(["a", "b"])], 2)
        """)

    assert [finding.fix for finding in repair.original.findings] == ["safe"]


def test_a_later_round_may_change_a_file_that_has_no_finding(tmp_path):
    start = "import tensorflow as tf\n"
    (tmp_path / "reading.py").write_text(
        start
        + LINES
        + dedent("""
            def numbers():
                _, line = tf.TextLineReader().read(tf.train.string_input_producer(["a", "b"]))
                return tf.strings.to_number(line)
            """)
    )
    user = "import reading\nbatch = tf.train.batch([reading.numbers()], 2)\n"
    (tmp_path / "train.py").write_text(start + user)
    repair = tfhoist.fix([tmp_path], target_tf="1.15")

    assert (len(repair.fixed), repair.left) == (2, ())


@pytest.mark.parametrize(
    ("old", "new", "safety"),
    [
        ("", "", "safe"),
        ("tf.TFRecordReader", "find_reader()", "unsafe"),
        ("tf.TFRecordReader", "tf.TextLineReader", None),
        ('["ids", "label"]', '["ids", "record_key"]', None),
        ('handlers.Tensor("ids")', "handlers.SparseTensor()", None),
        ("num_readers=2", "reader_kwargs=OPTIONS", None),
    ],
)
def test_a_provider_is_converted_only_for_plain_records(fix, old, new, safety):
    code = (PROGRAMS / "tf1_slim_provider.py").read_text()
    repair, _ = fix(code.replace(old, new))

    assert safety in {finding.fix for finding in repair.original.findings}
    assert bool(repair.left) == (safety != "safe")


def test_arrays_from_an_unseen_caller_are_only_assumed_to_be_data(fix):
    repair, _ = fix((PROGRAMS / "unsafe_arrays_of_a_model.py").read_text())

    assert [finding.fix for finding in repair.left] == ["unsafe"]


def test_a_tf_that_comes_from_another_module_is_not_imported_again(tmp_path):
    (tmp_path / "common.py").write_text("import tensorflow as tf\n")
    (tmp_path / "main.py").write_text("from common import *\n" + LINES)
    tfhoist.fix([tmp_path], target_tf="1.15")
    text = (tmp_path / "main.py").read_text()

    assert "dataset = tf.data.TextLineDataset(" in text
    assert "import tensorflow" not in text


@pytest.mark.parametrize(("name", "new"), [("_name_queue", "_name_dataset"), ("name_queue",) * 2])
def test_only_a_private_function_is_renamed(fix, name, new):
    code = f"""
        def {name}():
            return tf.train.string_input_producer(["a", "b"])

        _, line = tf.TextLineReader().read({name}())
        batch = tf.train.batch([line], 4)
        """
    _, text = fix(code)

    assert "tf.data" in text
    assert text.count(f"{new}()") == 2


@pytest.mark.parametrize(
    "addition", ["Reader().dequeue(2)", "Reader().label = 1", "setattr(Reader(), input(), 1)"]
)
def test_a_batching_method_stays_if_it_may_run(fix, addition):
    _, text = fix((PROGRAMS / "method_that_cannot_run.py").read_text(), addition)

    assert "def dequeue" in text


@pytest.mark.parametrize("addition", ["train()", "for _ in range(2):\n    set_up()"])
def test_a_session_that_may_be_started_twice_keeps_its_starter(fix, addition):
    code = (PROGRAMS / "session_of_a_model.py").read_text().replace("from harness import tf", "")
    _, text = fix(code, addition)

    assert "_IteratorStarter(iterator)" in text


@pytest.mark.parametrize(("test", "is_endless"), [("is not None", True), ("== 2", False)])
def test_padded_batches_are_batched_again_only_if_one_may_be_short(tmp_path, test, is_endless):
    code = (PROGRAMS / "tf1_endless_padding.py").read_text()
    (tmp_path / "main.py").write_text(code.replace("is not None", test))
    tfhoist.fix([tmp_path], target_tf="1.4")
    text = (tmp_path / "main.py").read_text()

    assert ("set_shape" in text, "unbatch" in text) == (is_endless, not is_endless)


def fix_notebook(folder, prose, metadata):
    codes = [
        "import tensorflow as tf\n" + LINES + "sess = tf.Session()",
        "tf.train.start_queue_runners(sess)",
        "print(sess.run(batch))",
    ]
    cells = [{"cell_type": "markdown", "source": [prose]}]
    cells += [{"cell_type": "code", "metadata": metadata, "source": [code]} for code in codes]
    path = folder / "lesson.ipynb"
    path.write_text(json.dumps({"cells": cells}, indent=1))
    repair = tfhoist.fix([folder], target_tf="1.15")
    assert not repair.errors
    return repair, ["".join(cell["source"]) for cell in json.loads(path.read_text())["cells"]]


@pytest.mark.parametrize(
    ("metadata", "left"), [({}, []), ({"tags": ["a"]}, ["# This cell's code is no longer needed."])]
)
def test_no_cell_is_left_empty(tmp_path, metadata, left):
    _, cells = fix_notebook(tmp_path, "Read the lines.", metadata)

    assert "tf.data" in cells[1]
    assert cells[2:] == [*left, "print(sess.run(batch))"]


def test_a_notebook_that_explains_its_queue_is_not_gutted(tmp_path):
    repair, cells = fix_notebook(tmp_path, "Define a `QueueRunner`.", {})

    assert "tf.data" not in cells[1]
    assert [finding.fix for finding in repair.left] == ["unsafe"]
    assert "lesson.ipynb" in repair.left[0].reason


@pytest.mark.parametrize(
    ("old", "new", "is_fixed"),
    [
        ("", "", True),
        ("groups.start_in_session(sess)", "groups.start_in_session(sess); groups.join()", False),
        ("self._coord.request_stop(error)", "self.retry()", False),
        ("self._groups += 1", "self._inputs.reverse()", False),
        ("zip(self._inputs, row)", "zip(self._inputs[::-1], row)", False),
    ],
)
def test_a_feeder_is_an_unsafe_fix_if_it_only_feeds(fix, old, new, is_fixed):
    repair, _ = fix((PROGRAMS / "unsafe_feeder_with_a_list.py").read_text().replace(old, new))
    first, second = repair.left

    assert first.fix == "unsafe"
    assert (second.fix == "unsafe") == is_fixed
    assert is_fixed or second.reason_code == "queue-fed-from-python"


def test_what_only_started_a_thread_goes_with_it(tmp_path):
    script = tmp_path / "main.py"
    script.write_text((PROGRAMS / "unsafe_feeders_with_starters.py").read_text())

    tfhoist.fix([tmp_path], unsafe_fixes=True, target_tf="1.15")

    text = script.read_text().replace("starts the thread", "")
    assert text.count("def generate_examples(self):") == 2
    assert "yield np.array(samples)" in text
    assert not re.search("thread|start_|placeholder|def feed", text)


def test_a_docstring_says_that_a_dataset_is_returned(fix):
    _, text = fix('''
        class Lines:
            def __init__(self, files):
                self.name_queue = self._make_queue(files)

            def _make_queue(self, files):
                """Open a queue of the files.

                Returns:
                    A queue of their names.
                """
                file_q = tf.train.string_input_producer(files)
                return file_q

            def batch(self):
                return tf.train.batch([tf.TextLineReader().read(self.name_queue)[1]], 4)

        batch = Lines(["a", "b"]).batch()
        ''')

    assert "self.name_dataset = self._make_dataset(files)" in text
    assert "A tf.data.Dataset of their names." in text
    assert not re.search("queue|_q\\b", text)


def test_a_heading_outlives_the_coordinator_under_it(fix):
    _, text = fix(
        LINES,
        """
        sess = tf.Session()
        # Train.
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coord)
        sess.run(batch)
        # Stop the threads.
        coord.request_stop()
        sess.close()
        """,
    )

    assert text.endswith("# Train.\nsess.run(batch)\nsess.close()\n")


def test_a_second_dataset_is_named_for_its_split(fix):
    _, text = fix("""
        def read(path):
            return tf.size(tf.TextLineReader().read(tf.train.string_input_producer([path]))[1])

        size = read("train.csv")
        other = read("test.csv")
        sizes = tf.train.batch([size], 4)
        others = tf.train.batch([other], 4)
        """)

    assert '\ndataset = read("train.csv")' in text
    assert 'test_dataset = read("test.csv")' in text


def test_a_summary_of_the_batches_makes_an_empty_one_needless(fix):
    _, text = fix("""
        def inputs(summarizes=True):
            (row,) = tf.train.slice_input_producer([[1.0, 2.0]])
            batch = tf.train.batch([row], 2)
            if summarizes:
                tf.summary.histogram("rows", batch)
            return batch

        batch = inputs()
        tf.Session().run(tf.summary.merge_all())
        """)

    assert "tf.data" in text
    assert "SUMMARIES" not in text


def test_a_script_that_reloads_the_graph_counts_though_another_comes_first(tmp_path):
    (tmp_path / "rows.py").write_text(
        "import tensorflow as tf\n"
        "def read(names):\n"
        "    return tf.strings.to_number(tf.TextLineReader().read(names)[1])\n"
    )
    script = (
        "import tensorflow as tf\nimport rows\n"
        "scale = tf.Variable(2.0)\n"
        "batch = tf.train.batch([scale * rows.read(tf.train.string_input_producer(['a']))], 2)\n"
    )
    (tmp_path / "evaluate.py").write_text(script)
    (tmp_path / "train.py").write_text(script + "tf.train.import_meta_graph('model.meta')\n")

    findings = tfhoist.check([tmp_path], target_tf="1.15").findings

    assert [finding.reason_code for finding in findings] == ["queue-in-meta-graph"] * 2


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ("print('mixing')", "row += 1", "if mode == \"mix\":\n        print('mixing')\n\n"),
        ("row += 1", "print('plain')", 'if not (mode == "mix"):\n'),
    ],
)
def test_no_branch_is_left_empty_once_its_queue_and_work_are_gone(fix, first, second, left):
    clause = "else" if "plain" in second else 'elif mode == "plain"'
    _, text = fix(f"""
        def rows(mode):
            (row,) = tf.train.slice_input_producer([[1, 2, 3]])
            if mode == "mix":
                {first}
                waiting = tf.RandomShuffleQueue(8, 2, [tf.int32], [[]])
            {clause}:
                {second}
                waiting = tf.FIFOQueue(8, [tf.int32], [[]])
            tf.train.add_queue_runner(tf.train.QueueRunner(waiting, [waiting.enqueue([row])]))
            return waiting.dequeue_many(2)
        """)

    assert left in text
    assert "pass" not in text


def test_callers_with_different_numbers_of_threads_share_a_helper(fix):
    repair, text = fix("""
        class Settings:
            def __init__(self, threads):
                self.threads = threads

        def joined(examples):
            copies = []
            for example in examples:
                copies.append([example + 1])
            return tf.train.batch_join(copies, 4)

        class Model:
            def __init__(self, settings):
                self.settings = settings
                names = tf.train.string_input_producer(["a", "b"])
                sizes = []
                for number in range(self.settings.threads):
                    sizes.append(tf.size(names.dequeue()) * number)
                self.batch = joined(sizes)

        Model(Settings(2)), Model(Settings(int(input())))
        """)

    assert not repair.left
    assert "num_parallel_calls=self.settings.threads" in text


@pytest.mark.parametrize(
    ("old", "new", "is_fixed"),
    [
        ("", "", True),
        ("reader.speakers(4)", "reader.speakers(2)", False),
        ("samples = samples[1:]", "samples, speaker = samples[1:], 0", False),
        (
            "    if self.has_speakers:\n                    sess",
            "    if number:\n" + 20 * " " + "sess",
            False,
        ),
        ("batch = [reader.clips(4)]", "batch = [reader.clips(4)] if input() else []", False),
        ("reader.start(sess)", "reader.start(sess); reader.speaker_queue.size().eval()", False),
    ],
)
def test_two_queues_of_one_thread_are_joined_only_if_they_go_in_step(fix, old, new, is_fixed):
    repair, _ = fix((PROGRAMS / "unsafe_two_queues_in_step.py").read_text().replace(old, new))

    assert {finding.fix for finding in repair.left} == {"unsafe" if is_fixed else None}
