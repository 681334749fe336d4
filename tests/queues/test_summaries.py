"""An empty summary is written only where a merge would otherwise fail."""

from textwrap import dedent

import pytest

import tfhoist

START = """\
import tensorflow as tf


def inputs():
    (row,) = tf.train.slice_input_producer([[1, 2, 3]])
    return tf.train.batch([row], 2)


batch, sess = inputs(), tf.Session()
"""
RUN = "sess.run(tf.summary.merge_all())"
GATHER = "tf.get_collection(tf.GraphKeys.SUMMARIES)"
SCALAR = "tf.summary.scalar('first', batch[0])"
BUILD = f"def build():\n    {SCALAR}\n"
REPORT = f"def report():\n    {RUN}\n"
EACH = "for weight in tf.trainable_variables():\n    tf.summary.histogram('weight', weight)\n"
HELD = "merged = tf.summary.merge_all()\n"


@pytest.fixture
def is_added(tmp_path):
    def is_added(code, start=START):
        script = tmp_path / "main.py"
        script.write_text(f"{start}{dedent(code)}\n")
        repair = tfhoist.fix([tmp_path], target_tf="1.15", unsafe_fixes=True)
        assert not repair.errors
        assert not repair.left
        return "merge_all() would return None" in script.read_text()

    return is_added


@pytest.mark.parametrize(
    "code",
    [
        f"tf.contrib.deprecated.scalar_summary('first', batch[0])\n{RUN}",
        f"tf.contrib.slim.summaries.add_scalar_summary(batch[0])\n{RUN}",
        f"tf.contrib.layers.optimize_loss(batch, None, 0.1, 'SGD')\n{RUN}",
        f"{BUILD}{REPORT}build()\nreport()",
        f"for loss in tf.get_collection('losses') + [batch]:\n    {SCALAR}\n{RUN}",
        f"tf.train.AdamOptimizer().minimize(batch)\n{EACH}{RUN}",
        f"{HELD}if merged is not None:\n    sess.run(merged)",
        f"found = set({GATHER})\nfound.add({SCALAR})\ntf.summary.merge(list(found))",
        f"early = {GATHER}\n{SCALAR}\nlate = {GATHER}\nlate.extend(early)\ntf.summary.merge(late)",
    ],
)
def test_none_is_needed(is_added, code):
    assert not is_added(code)


@pytest.mark.parametrize(
    "code",
    [
        RUN,
        f"tf.summary.scalar('first', batch[0], ['own'])\n{RUN}",
        f"tf.contrib.summary.scalar('first', batch[0])\n{RUN}",
        f"tf.contrib.layers.optimize_loss(batch, None, 0.1, 'SGD', summaries=[])\n{RUN}",
        f"{BUILD}{REPORT}report()\nbuild()\nreport()",
        f"{BUILD}def show():\n    with tf.Graph().as_default():\n        {RUN}\nbuild()\nshow()",
        f"with tf.Graph().as_default():\n    {SCALAR}\n{RUN}",
        f"{SCALAR}\ntf.reset_default_graph()\n{RUN}",
        f"for loss in tf.get_collection('losses'):\n    {SCALAR}\n{RUN}",
        f"for loss in [batch]:\n    if input():\n        continue\n    {SCALAR}\n{RUN}",
        f"{EACH}{RUN}",
        f"{HELD}if merged is None:\n    sess.run(merged)",
        f"{HELD}if merged is not None or input():\n    sess.run(merged)",
        f"found = {GATHER}\n{SCALAR}\ntf.summary.merge(found)",
        f"found = {GATHER}\nif input():\n    found.append({SCALAR})\ntf.summary.merge(found)",
        f"early, late = {GATHER}, []\nlate.extend(early)\ntf.summary.merge(late)",
    ],
)
def test_one_is_needed(is_added, code):
    assert is_added(code)


def test_the_summary_of_a_queue_that_goes_does_not_count(is_added):
    code = f"""
        def inputs():
            (row,) = tf.train.slice_input_producer([[1, 2, 3]])
            queue = tf.FIFOQueue(4, [tf.int32], [[]])
            tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue([row])]))
            tf.summary.scalar("waiting", queue.size())
            return queue.dequeue_many(2)

        batch, sess = inputs(), tf.Session()
        {RUN}
        """
    assert is_added(code, start="import tensorflow as tf\n")
