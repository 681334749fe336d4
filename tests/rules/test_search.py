"""What the search for faults runs, and what an internal error costs."""

import tfhoist
from tfhoist.analysis.regions import leaks

TWO_FUNCTIONS = """
def train():
    for i in range(99):
        sess.run(tf.square(w))
def report():
    for i in range(99):
        sess.run(tf.abs(w))
"""


def test_an_internal_error_costs_one_functions_findings(snippets, monkeypatch):
    real = leaks.regions_in

    def failing(program, scope):
        if scope.name == "train":
            raise KeyError("lost")
        return real(program, scope)

    monkeypatch.setattr(leaks, "regions_in", failing)
    repair = tfhoist.fix(snippets.write(TWO_FUNCTIONS))

    assert [finding.place.line for finding in repair.fixed] == [13]
    (error,) = repair.errors
    assert "failed on `train` (KeyError: 'lost')" in error.message


def test_select_runs_no_search_that_it_does_not_need(snippets, monkeypatch):
    monkeypatch.setattr(leaks, "regions_in", None)

    assert not snippets.findings(TWO_FUNCTIONS, select=["queue-pipeline"])


def test_a_silenced_leak_is_not_rewritten_with_its_neighbour(snippets):
    code = """
    for i in range(99):
        rate = 0.1 * i
        scaled = w * rate  # tfhoist: ignore
        shifted = w + rate
        sess.run([scaled, shifted])
    """
    text = snippets.fixed(code)

    assert "    scaled = w * rate  # tfhoist: ignore\n" in text
    assert "shifted = w + rate\n" not in text


def test_a_star_import_of_a_package_reaches_its_modules(snippets):
    snippets.write("__all__ = find_modules()\n", "", "trainers/__init__.py")
    clip = "def step(sess, w):\n    sess.run(tf.assign(w, tf.clip_by_value(w, -1, 1)))\n"
    snippets.write(clip, "import tensorflow as tf\n", "trainers/clipped.py")

    code = "from trainers import *\nwhile True:\n    clipped.step(sess, w)\n"
    (finding,) = snippets.findings(code)

    assert finding.place.path.name == "clipped.py"


def test_a_dataset_is_known_by_its_internal_name(snippets):
    code = """
    from tensorflow.python.data import Dataset
    for i in range(99):
        sess.run(Dataset.range(3).make_one_shot_iterator().get_next())
    """
    assert [finding.rule for finding in snippets.findings(code)] == ["repeated-dataset"]


def test_a_scratch_graph_hides_no_leak_beside_it(snippets):
    code = """
    def crop(image):
        with tf.Session(graph=tf.Graph()) as scratch:
            return scratch.run(tf.square(image))
    def train(session):
        for i in range(99):
            crop(np.full(2, i))
            session.run(tf.abs(w))
    """
    assert [finding.place.line for finding in snippets.findings(code)] == [14]
