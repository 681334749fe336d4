"""What `fix` writes into Python 2 runs on Python 2.7 with TensorFlow 1.4."""

import os
import subprocess

import pytest
from support.corpus import load_case, read_tree
from support.files import write_tree
from support.restyling import with_print_statements

import tfhoist
from tfhoist.sources import read_source

PYTHON27 = os.environ.get("TFHOIST_TEST_PYTHON27")

OLD_PROJECT = {
    "net/__init__.py": "",
    "net/heads.py": """\
import tensorflow as tf

def scaled(tensor):
    return tensor * 2L

def peak(sess, tensor):
    return sess.run(tf.reduce_max(tensor))
""",
    "net/train.py": """\
# -*- coding: utf-8 -*-
import os, sys
import tensorflow as tf
import heads

def pair((a, b), async=False):
    return `a` + ur'\\d' + str(b)

def train():
    w = tf.Variable([1, 2, 3])
    rate = tf.Variable(1.0)
    grow = tf.assign_add(w, [1, 1, 1])
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    exec 'steps = int(os.environ["STEPS"])'
    k = 2
    for step in xrange(steps):
\tsess.run(grow)
\tprint sess.run(w * k), [k for k in range(step % 3)]
        print 'caf\xe9', pair((step, 10L)), sess.run(w * 0777 + 10L)
\tprint >>sys.stdout, sess.run(heads.scaled(w)), heads.peak(sess, w)
\tprint `sess.run(w[0])`,
        try:
\t    if step <> 1: raise ValueError, 'odd'
\texcept ValueError, error:
            sess.run(rate.assign(0.5 ** step)); print error, sess.run(rate)
""",
    "main.py": "from net.train import train\ntrain()\n",
}
COUNT_OPS = """\
import runpy, sys
import tensorflow as tf
sys.path.insert(0, '.')
runpy.run_path('main.py', run_name='__main__')
print
print len(tf.get_default_graph().get_operations())
"""


def ported(name):
    """A corpus program as it was written in 2017."""

    def old(text):
        text = text.replace("tensorflow.compat.v1", "tensorflow")
        return with_print_statements(text.replace("tf.disable_v2_behavior()\n", ""))

    files = read_tree(load_case(name).folder)
    return {path: old(data.decode()) for path, data in files.items() if path.endswith(".py")}


def run(folder, steps):
    """What the program prints, and how many ops it ends with."""
    done = subprocess.run(
        [PYTHON27, "-B", "-c", COUNT_OPS],
        cwd=folder,
        env={**os.environ, "STEPS": str(steps)},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    output, ops = done.stdout.rsplit(maxsplit=1)
    return output, int(ops)


def test_every_construct_is_fixed_and_keeps_its_spelling(tmp_path):
    repair = tfhoist.fix([write_tree(tmp_path, OLD_PROJECT)])

    assert not repair.errors
    assert not repair.left
    assert {finding.place.path.name for finding in repair.fixed} == {"train.py", "heads.py"}
    result = read_source(tmp_path / "net/train.py")
    assert result.is_python2
    for spelling in (b"w * 0777 + 10L", b"print >>sys.stdout", b"print `", b"\tsess.run(grow)"):
        assert spelling in result.data


@pytest.mark.tensorflow
@pytest.mark.skipif(not PYTHON27, reason="TFHOIST_TEST_PYTHON27 is not set")
@pytest.mark.parametrize("name", [None, "dqn_copy_weights"])
def test_the_result_runs_on_python27_and_stops_growing(name, tmp_path):
    write_tree(tmp_path, ported(name) if name else OLD_PROJECT)
    expected, _ = run(tmp_path, 12)

    assert tfhoist.fix([tmp_path], target_tf="1.4").changes

    output, ops = run(tmp_path, 12)
    assert output == expected
    assert ops == run(tmp_path, 6)[1]
