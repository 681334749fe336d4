"""Leaks whose obvious fix would change the program. Each stays as it is, with its reason."""

import pytest
from support.snippets import EAGER, cases

GRAPH_CASES = """
== a seeded random op
for i in range(99):
    sess.run(tf.random_normal([2], seed=7))
--
has a seed
== a comprehension in a class body
class Table:
    squares = [sess.run(tf.square(i * 0.5)) for i in range(99)]
--
the body of a class
== a chain that grows
for i in range(99):
    loss = loss * 0.9
    sess.run(loss)
--
carries a value
== an axis that never repeats
for i in range(99):
    sess.run(tf.zeros([i]))
--
cannot come from a placeholder
== a builder that reads a setting which changes
settings = {"scale": 1.0}
def scaled():
    return w * settings["scale"]
for i in range(99):
    sess.run(scaled())
    settings.update(scale=i)
--
reads `settings`
== a builder with an effect
calls = []
def squared():
    calls.append(1)
    return tf.square(w)
for i in range(99):
    sess.run(squared())
--
does more than build ops
== a fed op that the next pass runs
previous = w
for i in range(99):
    scaled = w * float(i)
    sess.run(previous)
    previous = scaled
--
cannot be fed
== an array that changes between building and running
rows = np.zeros(2)
for i in range(99):
    op = w + rows
    rows[0] = i
    sess.run(op)
--
before the op is run
== a feed under control dependencies
for i in range(99):
    with tf.control_dependencies([loss]):
        sess.run(w * float(i))
--
would cut
== a changing constant that carries a control dependency
for i in range(99):
    with tf.control_dependencies([loss]):
        fetch = tf.constant(float(i))
    sess.run(fetch)
--
would cut
== a placeholder that only one branch would make
heads = [w + 1.0]
for i in range(99):
    fetch = w
    if i > 1:
        fetch = heads[-1] * tf.cast(i, tf.float32)
    sess.run(fetch)
--
only one branch
== control dependencies in a caller
def show():
    sess.run(tf.identity(w))
for i in range(99):
    with tf.control_dependencies([loss]):
        show()
--
a caller's
== draws that are run together
draws = []
for i in range(99):
    draws.append(tf.random_normal([]))
    sess.run(draws)
--
may be run together
== a list of ops that is added to
def squares():
    return [tf.square(w)]
for i in range(99):
    ops = squares()
    ops += [loss]
    sess.run(ops)
--
ops
== a generator of ops
def squares():
    yield tf.square(w)
for i in range(99):
    ops = squares()
    sess.run(list(ops))
--
only once
== an op that is fetched by name
for i in range(99):
    tf.multiply(x, 2.0, name="twice")
    sess.run("twice:0")
--
by its name
== a Saver that saves many times
for i in range(99):
    saver = tf.train.Saver()
    for j in range(99):
        saver.save(sess, "model", global_step=j)
--
its own old checkpoints
== a key that only a guard makes safe
def show(names, index):
    if index is None:
        h = w
    else:
        h = tf.identity(w, name=names[index])
    sess.run(tf.square(h))
for i in range(99):
    show(["a"], None)
    show(["a"], 0)
--
only under `index is None`
== a layer that is made each time
for i in range(99):
    sess.run(tf.layers.Dense(3)(x))
--
creates new state
== an unlisted op
for i in range(99):
    sess.run(tf.contrib.novel.transform(w))
--
does not know
== an unseen builder
from unseen import model
for i in range(99):
    sess.run(model(x))
--
is not visible
== a builder that prints
def squared():
    print("building")
    return tf.square(w)
for i in range(99):
    sess.run(squared())
--
may print only once
== a value of unknown kind
from unseen import batches
for batch in batches():
    sess.run(tf.square(batch))
--
plain data, not a tensor
== a summary
for i in range(99):
    sess.run(tf.summary.scalar("loss", loss))
--
the tags change
"""

EAGER_CASES = """
== a comprehension in a class body
def twice(v):
    return v * 2
class Table:
    doubles = [tf.function(twice)(w) for i in range(99)]
--
the body of a class
== a captured rate
for i in range(99):
    rate = 0.1 * i
    @tf.function
    def step():
        return w * rate
    step()
--
captures `rate`
== an attribute that the loop sets
class Net:
    training = True
    def forward(self):
        return w * 2 if self.training else w
    def __call__(self):
        return tf.function(self.forward)()
net = Net()
for i in range(99):
    net.training = i % 2 == 0
    net()
--
`self.training`
== a draw from NumPy
for i in range(99):
    @tf.function
    def step():
        return w * np.random.rand()
    step()
--
runs at each trace
"""


def assert_refused(snippets, code, reason, **keywords):
    (finding,) = snippets.findings(code, **keywords)
    assert finding.fix != "safe"
    assert reason.strip() in finding.reason
    assert snippets.fixed(code, **keywords) == code


@pytest.mark.parametrize(("code", "reason"), cases(GRAPH_CASES))
def test_a_graph_leak_is_left_with_its_reason(code, reason, snippets):
    assert_refused(snippets, code, reason)


@pytest.mark.parametrize(("code", "reason"), cases(EAGER_CASES))
def test_a_trace_is_left_with_its_reason(code, reason, snippets):
    assert_refused(snippets, code, reason, preamble=EAGER)


def test_an_unsafe_fix_is_made_when_asked_for(snippets):
    code = "from unseen import model\nfor i in range(99):\n    out = model(x)\n    sess.run(out)\n"
    assert snippets.fixed(code, unsafe_fixes=True) == (
        "from unseen import model\nout = model(x)\nfor i in range(99):\n    sess.run(out)\n"
    )


def test_of_two_fed_values_of_unknown_kind_the_first_sets_the_dtype(snippets):
    code = "from unseen import pairs\nfor a, b in pairs():\n    sess.run(tf.add(a, b))\n"
    text = snippets.fixed(code, unsafe_fixes=True)
    assert "dtype = a.dtype if" in text
    assert "a_input = tf.placeholder(dtype)" in text
    assert "b_input = tf.placeholder(a_input.dtype" in text


def test_a_release_before_load_gets_a_placeholder(snippets):
    code = "old = tf.mul(w, w)\nfor i in range(99):\n    sess.run(w.assign(np.full(2, i)))\n"
    assert "feed_dict=" in snippets.fixed(code)
    assert ".load(" in snippets.fixed(code.replace("tf.mul", "tf.multiply"))
