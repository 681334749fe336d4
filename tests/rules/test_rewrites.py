"""The exact text of each kind of fix. The corpus shows that such fixes run."""

from pathlib import Path

import pytest
from support.snippets import EAGER, cases


def pairs(name):
    return cases(Path(__file__).with_name(name).read_text("utf-8"))


@pytest.mark.parametrize(("before", "after"), pairs("graph_pairs.txt"))
def test_graph_code(before, after, snippets):
    assert snippets.fixed(before) == after


@pytest.mark.parametrize(("before", "after"), pairs("eager_pairs.txt"))
def test_eager_code(before, after, snippets):
    assert snippets.fixed(before, EAGER) == after


def test_only_the_given_paths_change(snippets):
    import tfhoist

    library = snippets.write("def show():\n    sess.run(tf.square(w))\n", name="model.py")
    code = "from model import *\nwhile True:\n    show()\n    sess.run(-w)\n"
    main = snippets.write(code, "")
    original = library.read_bytes()

    repair = tfhoist.fix(main)

    assert [change.before.path for change in repair.changes] == [main]
    assert library.read_bytes() == original


def test_any_one_fix_can_be_applied_alone(snippets):
    from tfhoist.api.fixing import plan_repair
    from tfhoist.sources import Settings

    path = snippets.write("for i in range(99):\n    sess.run([-w, -w, loss * 2])\n")
    fixes = plan_repair([path], Settings()).fixes
    assert len({fix.id for fix in fixes}) == 3

    for fix in fixes:
        alone = plan_repair([path], Settings(), only={fix.id})
        assert [finding.place for finding in alone.fixed] == list(fix.places)
        assert len(alone.left) == 2


def test_a_module_without_tensorflow_gets_the_import(snippets):
    snippets.write("", name="model.py")
    code = "from model import sess, w\nfor i in range(99):\n    sess.run(w * float(i))\n"
    assert snippets.fixed(code, "").startswith(
        "from model import sess, w\nimport tensorflow as tf\ni_input = tf.placeholder("
    )


def test_ops_are_not_kept_under_a_name_that_the_graph_has(snippets):
    code = "def show(sess):\n    sess.run(tf.add(w, loss))\nwhile True:\n    show(sess)\n"

    assert 'hasattr(sess.graph, "_show_op")' in snippets.fixed(code)
