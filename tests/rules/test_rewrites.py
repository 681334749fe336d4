"""The exact text of each kind of fix. The corpus shows that such fixes run."""

from pathlib import Path

import pytest
from support.snippets import EAGER, cases


def pairs(name):
    return cases(Path(__file__).with_name(name).read_text("utf-8"))


@pytest.mark.parametrize(("before", "after"), pairs("graph_pairs.txt"))
def test_graph_code(before, after, snippets):
    assert snippets.fixed(before).lstrip("\n") == after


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

    path = snippets.write("for i in range(99):\n    a, b, c = sess.run([-w, -w, loss * 2])\n")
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


def test_a_name_that_is_deleted_is_set_after_its_op_is_built(snippets):
    fixed = snippets.fixed("""
        for i in range(99):
            with tf.device("/cpu:0"):
                out = w * tf.reduce_sum(tf.cast(np.arange(i), tf.float32))
                sess.run(out)
                del out
                sess.run(loss * tf.reduce_sum(tf.cast(np.arange(i), tf.float32)))
    """)

    assert fixed.index("out_op = ") < fixed.index("out = out_op")


def test_a_branch_moves_only_with_the_default_that_it_replaces(snippets):
    branch = "    fetch = w\n    if i % 3 == 1:\n        fetch = -w\n"
    code = (
        f"for i in range(99):\n{branch}    for j in range(99):\n        sess.run(tf.abs(fetch))\n"
    )

    assert "only one branch" in snippets.findings(code)[0].reason
    assert "    fetch = w\n    if option:\n        fetch = -w\n" in snippets.fixed(code)
