"""What the author chose for a queue is kept, and what only served the queue goes."""

from pathlib import Path

import pytest

import tfhoist

FEEDERS = (Path(__file__).with_name("programs") / "unsafe_feeder_with_a_list.py").read_text()
ROWS = "(row,) = tf.train.slice_input_producer([rows])\nbatch = tf.train.batch([row], 2)\n"
LOADED = "import numpy\nrows = numpy.load('rows.npy')\n"
MONITORED = "tf.train.MonitoredSession().run(batch)\n"
BY_HAND = "sess = tf.Session()\ntf.train.start_queue_runners(sess)\nsess.run(batch)\n"
RECORDS = """\
files = tf.train.match_filenames_once("part*")
_, record = tf.TFRecordReader().read(tf.train.string_input_producer(files))
batch = tf.train.batch([record], 2)
"""


@pytest.fixture
def fix(tmp_path):
    def fix(code, start="import tensorflow as tf\n", target_tf="1.15"):
        script = tmp_path / "main.py"
        script.write_text(start + code)
        repair = tfhoist.fix([tmp_path], target_tf=target_tf, unsafe_fixes=True)
        assert not repair.errors
        assert not repair.left
        return script.read_text()

    return fix


def test_a_program_that_has_to_leave_its_release_gets_no_deprecated_form(fix, tmp_path):
    (tmp_path / "README.md").write_text("TensorFlow 1.0.0")

    assert "drop_remainder=True" in fix("rows = [1, 2]\n" + ROWS, target_tf=None)


@pytest.mark.parametrize(("capacity", "ahead"), [("8", "8"), ("-1", "1")])
def test_a_thread_still_works_ahead_by_the_capacity(fix, capacity, ahead):
    text = fix(FEEDERS.replace("FIFOQueue(8", f"FIFOQueue({capacity}"), start="")

    assert f"prefetch({ahead})" in text
    assert text.count("prefetch(") == 2


def test_a_feeder_is_no_thread_and_has_no_placeholders(fix):
    text = fix(FEEDERS, start="")

    assert "class FeedingThread(object):" in text
    assert "output_shapes=([None], [])" in text
    gone = ("threading", "super(", "start_in_session", "placeholder", "set_shape")
    assert [word for word in gone if word in text] == []


@pytest.mark.parametrize("use", ["print(groups.name)", "tf.train.Coordinator().join([groups])"])
def test_a_feeder_that_is_used_as_a_thread_stays_one(fix, use):
    text = fix(f"{FEEDERS}{use}\n", start="")

    assert "class FeedingThread(threading.Thread):" in text
    assert "super().__init__(daemon=True)" in text


def test_placeholders_stay_where_one_shapes_another_output(fix):
    text = fix(FEEDERS.replace("self.weight.set_shape", "self.words.set_shape"), start="")

    assert "self._placeholders = [" in text


@pytest.mark.parametrize(
    ("code", "written"),
    [
        (LOADED + ROWS + MONITORED, "TABLE_INITIALIZERS"),
        (LOADED + ROWS + BY_HAND, "sess.run(iterator.initializer)"),
        (LOADED + ROWS, "make_one_shot_iterator"),
        ("rows = [1, 2]\n" + ROWS + MONITORED, "make_one_shot_iterator"),
        (LOADED + ROWS.replace("[row]", "[tf.read_file(row)]") + MONITORED, "make_one_shot"),
    ],
)
def test_a_data_set_in_memory_is_held_once_where_the_session_is_in_view(fix, code, written):
    assert written in fix(code)


@pytest.mark.parametrize(
    ("more", "is_one_shot"),
    [("", True), ("tf.io.TFRecordWriter('part9')\n", False), ("sess.run(files)\n", False)],
)
def test_records_are_listed_at_the_first_step_if_none_can_appear(fix, more, is_one_shot):
    assert ("make_one_shot_iterator" in fix(RECORDS + BY_HAND + more)) == is_one_shot


def test_a_script_stops_explaining_its_queue(fix):
    start = '''"""Print rows with a TextLineReader.

Call start_queue_runners first. Without its threads the step hangs.

The rows are sorted. A QueueRunner keeps that order.

Run it with no arguments.
"""
import tensorflow as tf
'''
    code = """\
_, line = tf.TextLineReader().read(tf.train.string_input_producer(["a"]))
room = 50  # rows in the queue
batch = tf.train.shuffle_batch([line], 2, room, 9)
"""
    text = fix(code + BY_HAND, start=start)

    assert text.startswith('"""Print rows with a TextLineDataset.\n\nThe rows are sorted.')
    assert "# rows in the shuffle buffer" in text


def test_a_queue_that_a_parameter_sizes_reads_ahead_by_it(fix):
    text = fix("""\
def doubles(room):
    (number,) = tf.train.slice_input_producer([[1, 2, 3]])
    queue = tf.FIFOQueue(room, [tf.int32], [[]])
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue([number * 2])]))
    return queue.dequeue()
double = doubles(5)
""")

    assert "dataset.prefetch(room)" in text
    assert "example.set_shape([])" in text
