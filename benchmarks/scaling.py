"""Leaking projects of any size, each large in one way. A project maps file names to text."""

HEADER = """\
import tensorflow as tf

x = tf.placeholder(tf.float32, [4])
sess = tf.Session()
"""
MODULE = """\
import tensorflow as tf


class Model{n}:
    def __init__(self, sess):
        self.sess = sess
        self.x = tf.placeholder(tf.float32, [None, 4])
        self.logits = tf.matmul(self.x, tf.Variable(tf.zeros([4, 3])))

    def predict(self, batch):
        return self.sess.run(tf.nn.softmax(self.logits), {{self.x: batch}})


def evaluate(sess, batches):
    model = Model{n}(sess)
    for batch in batches:
        print(model.predict(batch))
"""


def many_files(size):
    """One program, so that the files cannot be analysed apart."""
    project = {f"part{n}.py": MODULE.format(n=n) for n in range(size)}
    uses = "".join(f"import part{n}\npart{n}.evaluate(sess, open('data'))\n" for n in range(size))
    return {**project, "main.py": HEADER + uses}


def long_function(size):
    """Each branch leaks once, and reads what the one before it wrote."""
    branches = "".join(
        f"        if step % {n + 2}:\n"
        f"            scaled{n} = tf.multiply(x, {n}.0)\n"
        f"            value = sess.run(scaled{n}, {{x: value}})\n"
        for n in range(size)
    )
    function = f"def train(value):\n    for step in range(1000):\n{branches}    return value\n"
    return {"main.py": f"{HEADER}{function}print(train([1, 2, 3, 4]))\n"}


def deep_calls(size):
    """One leak, `size` calls below its loop."""
    links = "".join(
        f"def level{n}(sess, value):\n    return level{n + 1}(sess, value)\n" for n in range(size)
    )
    leak = f"def level{size}(sess, value):\n    return sess.run(tf.sigmoid(x), {{x: value}})\n"
    loop = "for step in range(1000):\n    print(level0(sess, [step] * 4))\n"
    return {"main.py": HEADER + links + leak + loop}


def many_findings(size):
    """They stand side by side in one loop, and `fix` repairs them all."""
    runs = "".join(f"    print(sess.run(tf.multiply(x, {n}.0), feed))\n" for n in range(size))
    return {"main.py": f"{HEADER}feed = {{x: [1, 2, 3, 4]}}\nfor step in range(1000):\n{runs}"}


# What grows, its maker, the smaller size, and whether `fix` is measured rather than `check`.
SHAPES = (
    ("files", many_files, 50, False),
    ("branches in one function", long_function, 50, False),
    ("calls between loop and leak", deep_calls, 50, False),
    ("findings that `fix` repairs in one file", many_findings, 50, True),
)
