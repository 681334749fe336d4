"""Threads and process pools whose result is fixed, though their order is not."""

import subprocess

import pytest
from verify.harness import (
    PYTHON,
    assert_different,
    assert_equivalent,
    bulk,
    on_1,
    one_original,
    program,
    rewritten,
    verify,
)

FRAME = """
import concurrent.futures, multiprocessing, os, threading, time
def load(i):
    time.sleep(os.urandom(1)[0] / 1e5)
    print("loading", i)
    return float(i)
def work(i):
    with lock, graph.as_default():
        op = tf.square(x)
    return sess.run(op, {x: load(i)})
pool, lock = multiprocessing.get_context("fork").Pool(2), threading.Lock()
x = tf.placeholder(tf.float32, [])
graph, sess = tf.get_default_graph(), tf.Session()
# setup
"""
STARTS = {
    "threads": """
        each = lambda first: [work(first + i) for i in range(15)]
        threads = [threading.Thread(target=each, args=(first,)) for first in (0, 100)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
    """,
    "a pool of threads": """
        print(list(concurrent.futures.ThreadPoolExecutor(3).map(work, range(30))))
    """,
    "a pool of processes": """
        for step in range(10 ** 9):
            work(sum(pool.map(load, [step, 1, 2])))
    """,
}


@bulk
@pytest.mark.parametrize("name", STARTS)
def test_order_is_excused_and_nothing_else(name, tmp_path):
    before = program(STARTS[name], program(FRAME))
    right = rewritten(before, "= tf.square(x)", "= square", "# setup", "square = tf.square(x)")
    rewrites = {
        "right": right,
        "value": rewritten(right, "tf.square", "tf.abs"),
        "text": rewritten(right, '"loading", i', '"loading", i if i != 2 else 0'),
    }
    with one_original(tmp_path, before, rewrites) as verdict_on:
        assert_equivalent(verdict_on("right"))
        assert_different(verdict_on("value"), "became")
        assert_different(verdict_on("text"), "printed")


@on_1
def test_standalone_keras_asks_which_variables_are_new(tmp_path):
    if subprocess.run([PYTHON, "-m", "pip", "show", "-q", "keras"], capture_output=True).returncode:
        pytest.skip("needs Keras 2.2")
    before = program("""
        import keras
        from keras import backend as K
        model = keras.Sequential([keras.layers.Dense(2, input_dim=3)])
        model.compile("adam", "mse")
        # setup
        while True:
            x = np.random.rand(4, 3)
            model.train_on_batch(x, x[:, :2])
            print(K.eval(K.mean(K.variable(model.predict(x)))))
    """)
    after = rewritten(
        before,
        *("# setup", "p = K.placeholder((None, 2))\nmean = K.mean(p)"),
        "K.eval(K.mean(K.variable(model.predict(x))))",
        "K.get_session().run(mean, {p: model.predict(x)})",
    )
    assert_equivalent(verify(tmp_path, before, after))
