"""Write small programs, and verify them on the TensorFlow under test."""

import atexit
import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

import tfhoist
from tfhoist.api.programs import versions_of
from tfhoist.api.verifying import candidate_of
from tfhoist.verify.judge import Judge
from tfhoist.verify.options import RunOptions
from tfhoist.verify.sandbox import sandbox
from tfhoist.verify.tree import Version

PYTHON = os.environ.get("TFHOIST_TEST_PYTHON") or sys.executable
V1 = "import numpy as np\nimport tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\n"
V2 = "import numpy as np\nimport tensorflow as tf\n"


@cache
def major():
    """Read from where the package lies, since importing it takes seconds."""
    ask = "import importlib.util as u; print(1 if u.find_spec('tensorflow_core') else 2)"
    return int(subprocess.check_output([PYTHON, "-c", ask]))


def _marked(is_skipped, reason):
    return lambda test: pytest.mark.tensorflow(pytest.mark.skipif(is_skipped, reason=reason)(test))


_is_slow = major() == 2 and not os.environ.get("TFHOIST_TEST_ALL")
_SLOW = "a TensorFlow 1 program: test on 1.15, or set TFHOIST_TEST_ALL=1"
always = pytest.mark.tensorflow
bulk = _marked(_is_slow, _SLOW)
on_1 = _marked(major() != 1, "needs TensorFlow 1")
on_2 = _marked(major() != 2, "needs TensorFlow 2")


def other_python(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set")


def command(arguments="main.py", python=PYTHON):
    return f"{shlex.quote(python)} {arguments}"


@cache
def _fork_server():
    """The socket of a process that has imported TensorFlow under the probe."""
    folder = tempfile.TemporaryDirectory()
    probe = Path(tfhoist.__file__).parent / "verify" / "probe"
    script = Path(__file__).with_name("probed_forks.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen([PYTHON, script, probe, folder.name], **pipes)
    atexit.register(lambda: (server.communicate(), folder.cleanup()))
    assert server.stdout.readline() == b"ready\n"
    return f"{folder.name}/socket"


def forked(arguments="main.py"):
    """Like `command`, without the seconds that importing TensorFlow takes."""
    client = Path(__file__).with_name("forked_python.py")
    return f"{shlex.join([sys.executable, '-IS', str(client), _fork_server()])} {arguments}"


def program(body, header=V1):
    return header + textwrap.dedent(body)


def rewritten(text, *edits):
    """Each pair of `edits` is a piece of the text, and what takes its place."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


def write(folder, files):
    for name, text in ({"main.py": files} if isinstance(files, str) else files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def verify(folder, before, after, **options):
    options = {"steps": 12, **options, "run": options.get("run") or forked()}
    return tfhoist.verify(
        write(folder / "before", before), write(folder / "after", after), **options
    )


@contextmanager
def one_original(folder, before, rewrites):
    """A function from the name of a rewrite to its verdict. All share the original's runs."""
    options = RunOptions(run=forked(), steps=12)
    candidates = {}
    for number, (name, after) in enumerate(rewrites.items()):
        folders = write(folder / "before", before), write(folder / f"after{number}", after)
        invocation, version, changes = versions_of(*folders, options)
        candidates[name] = candidate_of(version, changes, invocation.root)
    edits = [edit for candidate in candidates.values() for edit in candidate.edits]
    watches = list(dict.fromkeys(watch for edit in edits for watch in edit.watches))
    with sandbox(invocation, options) as box:
        judge = Judge(box, Version(invocation.root), watches, edits)
        yield lambda name: judge.verdict(candidates[name])


def trace(folder, files, run=None, **options):
    return tfhoist.trace(write(folder / "project", files), run=run or forked(), **options)


def cli(*arguments, cwd, **more):
    launch = [sys.executable, "-c", "from tfhoist.cli import main; main()"]
    return subprocess.run([*launch, *arguments], cwd=cwd, capture_output=True, text=True, **more)


def assert_equivalent(verdict):
    assert verdict.verdict == "equivalent", (verdict.reason, verdict.output)
    assert verdict.values_compared > 0


def assert_cured(verdict):
    assert_equivalent(verdict)
    assert verdict.before.ops.value > 0
    assert verdict.after.ops.value == 0


def assert_different(verdict, sign):
    assert verdict.verdict == "different", (verdict.reason, verdict.output)
    assert sign in verdict.reason, verdict.reason


TRAINING = program("""
    x = tf.placeholder(tf.float32, [None, 3])
    w = tf.Variable(tf.random_normal([3, 2]), name="w")
    rate = tf.Variable(0.1, trainable=False, name="rate")
    logits = tf.matmul(tf.nn.dropout(x, 0.9), w)
    loss = tf.reduce_mean(tf.square(logits - 1), name="loss")
    train = tf.train.GradientDescentOptimizer(rate).minimize(loss)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    # before the loop
    for i in range(8):
        feed = {x: np.random.rand(4, 3)}
        cost, _ = sess.run([loss, train], feed)
        # in the loop
    # after the loop
""")


def training(inside, before="", after=""):
    return rewritten(
        TRAINING,
        *("# before the loop", before),
        *("    # in the loop", textwrap.indent(inside, "    ")),
        *("# after the loop", after),
    )
