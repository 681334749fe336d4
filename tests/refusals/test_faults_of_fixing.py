"""Refusals that come from the way in which `fix` is called, or from a fault in tfhoist."""

from support.snippets import EAGER, Snippets

import tfhoist
from tfhoist.rewrites import Rewriter
from tfhoist.sources import Edit

LEAK = "for i in range(99):\n    sess.run(tf.square(w))\n"
PIPELINE = """\
import tensorflow as tf
from inputs import read_line
batch = tf.train.batch([read_line(tf.train.string_input_producer(["a.txt"]))], 2)
"""
READER = """\
import tensorflow as tf
def read_line(names):
    _, line = tf.TextLineReader().read(names)
    return tf.string_to_number(line)
"""


def test_a_fix_changes_no_file_that_was_not_given(tmp_path):
    (tmp_path / ".git").mkdir()
    Snippets(tmp_path).write(READER, "", "inputs.py")

    repair = tfhoist.fix(Snippets(tmp_path).write(PIPELINE, ""))

    assert not repair.changes
    assert repair.left[0].reason_code == "file-not-given"
    assert "inputs.py" in repair.left[0].reason


def test_a_patch_that_does_not_parse_is_not_written(tmp_path, monkeypatch):
    path = Snippets(tmp_path).write(LEAK)
    real = Rewriter.edits

    def garbled(self, fix_id, plan):
        return {file: (Edit(0, 0, "("),) for file in real(self, fix_id, plan)}

    monkeypatch.setattr(Rewriter, "edits", garbled)
    repair = tfhoist.fix(path)

    assert not repair.changes
    assert repair.left[0].reason_code == "unwritable-result"


def test_a_failure_to_plan_a_conversion_keeps_the_finding(tmp_path, monkeypatch):
    Snippets(tmp_path).write(READER, "", "inputs.py")
    Snippets(tmp_path).write(PIPELINE, "")
    monkeypatch.delenv("TFHOIST_DEBUG", raising=False)
    monkeypatch.setattr("tfhoist.planning.queues.strategy.plan_conversion", None)

    (finding,) = tfhoist.check(tmp_path).findings

    assert finding.reason_code == "internal-error"


def test_a_value_with_more_uses_than_are_followed_is_left(tmp_path, monkeypatch):
    code = """
    base = tf.keras.applications.VGG16()
    for i in range(99):
        view = tf.keras.Model(base.input, base.layers[1].output)
        first = view
        second = first
        view.predict(np.zeros((1, 224, 224, 3)), verbose=0)
    """
    monkeypatch.setattr("tfhoist.analysis.limits.CARRIERS", 1)

    findings = Snippets(tmp_path).findings(code, EAGER, target_tf="2.15")

    assert any(finding.reason_code == "too-many-uses" for finding in findings)
