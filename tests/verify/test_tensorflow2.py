"""The rewrites of eager code, traced functions and Keras, on Keras 2 or 3."""

import pytest
from verify.harness import (
    V2,
    assert_different,
    assert_equivalent,
    on_2,
    program,
    rewritten,
    trace,
    verify,
)

from tfhoist.report.measurements import headline

MODEL = """
model = tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(2)])
optimizer = tf.keras.optimizers.SGD(0.1)
model.compile(optimizer, "mse")
# setup
for i in range(10 ** 9):
    x, y = np.random.rand(1, 3).astype("float32"), np.random.rand(1, 2)
    # in the loop
"""
JACOBIAN = """\
with tf.GradientTape() as tape:
    out = tf.tanh(x @ w)
slopes = tape.jacobian(out, w)
"""
WEIGHTS = "w = tf.Variable(tf.ones((3, 2)))\n"
SLOPES = "def slopes_at(x):\n    " + JACOBIAN.replace("\n", "\n    ") + "return slopes\n"
ROWS = "tf.data.Dataset.range(2).map(lambda n: n * 2)"
SHUFFLED = "tf.data.Dataset.range(3).shuffle(3)"
NESTED = "@tf.function\ndef scaled(x):\n    doubled = x * 2\n    return doubled + 1\n"


def looping(inside, setup=""):
    inside = inside.replace("\n", "\n    ")
    return program(rewritten(MODEL, "# setup", setup, "# in the loop", inside), V2)


RIGHT = {
    "predict": (
        looping("print(model.predict(x))"),
        looping("print(model.predict_on_batch(x))"),
    ),
    "fit": (looping("model.fit(x, y)"), looping("model.train_on_batch(x, y)")),
    "evaluate": (
        looping("print(model.evaluate(x, y))"),
        looping("print(model.test_on_batch(x, y))"),
    ),
    "a number that becomes a tensor": (
        looping("print(scaled(i / 2))", NESTED),
        looping("print(scaled(tf.constant(i / 2)))", NESTED),
    ),
    "vectorized_map": (
        looping("got = tf.vectorized_map(tf.square, x)"),
        looping(
            "got = squares(x)", "squares = tf.function(lambda x: tf.vectorized_map(tf.square, x))"
        ),
    ),
    "compile": (
        looping("model.compile(optimizer, 'mse')\nprint(model.test_on_batch(x, y))"),
        looping("print(model.test_on_batch(x, y))"),
    ),
    "a moved function": (
        looping(NESTED + "print(scaled(x))"),
        looping("print(scaled(x))", NESTED),
    ),
    "a function that is now traced": (
        looping("got = slopes_at(x)", WEIGHTS + SLOPES),
        looping("got = slopes_at(x)", WEIGHTS + "@tf.function\n" + SLOPES),
    ),
    "lines that are now traced": (
        looping(JACOBIAN + "print(tf.reduce_max(slopes))", WEIGHTS),
        looping(
            "print(slopes_at(x))",
            WEIGHTS + "@tf.function\n" + SLOPES.replace("n slopes", "n tf.reduce_max(slopes)"),
        ),
    ),
    "only a Dataset": (
        looping(f"for row in {ROWS}:\n    print(row)"),
        looping("for row in rows:\n    print(row)", f"rows = {ROWS}"),
    ),
}
WRONG = {
    "a bar that was asked for": (
        looping("model.predict(x, verbose=1)"),
        looping("model.predict_on_batch(x)"),
        "progress bar",
    ),
    "a fit of two batches": (
        looping("model.fit(x[[0, 0]], y[[0, 0]], batch_size=1, verbose=0)"),
        looping("model.train_on_batch(x[[0, 0]], y[[0, 0]])"),
        "step 2",
    ),
    "a moved function with another body": (
        looping(NESTED + "scaled(x)"),
        looping("scaled(x)", NESTED.replace("+ 1", "+ 2")),
        "step 1",
    ),
    "a new function that freezes its input": (
        looping(JACOBIAN, WEIGHTS),
        looping("slopes_at()", WEIGHTS + "@tf.function\n" + SLOPES.replace("(x):", "():")),
        "step 2",
    ),
    "a Dataset that freezes the epoch": (
        looping(f"for row in {ROWS.replace('* 2', '* i')}:\n    pass"),
        looping("for row in rows:\n    pass", f"i = 0\nrows = {ROWS.replace('* 2', '* i')}"),
        "1 became 0",
    ),
}


@on_2
@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rewrite_is_equivalent_and_its_traces_stop(name, tmp_path):
    verdict = verify(tmp_path, *RIGHT[name], steps=6, timeout=90)
    assert_equivalent(verdict)
    assert (verdict.before.steps, verdict.not_exercised) in [(6, ()), (7, ())]
    assert verdict.before.traces.value > 0
    assert " a step -> 0, " in headline(verdict).partition(" trace")[2]


@on_2
@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rewrite_is_different(name, tmp_path):
    before, after, sign = WRONG[name]
    assert_different(verify(tmp_path, before, after, steps=4, timeout=90), sign)


@on_2
def test_a_model_that_is_only_called_and_is_loaded_once(tmp_path):
    save, load = "model.save('m.keras')\n", "loaded = tf.keras.models.load_model('m.keras')\n"
    before, after = looping(load + "loaded(x)", save), looping("loaded(x)", save + load)
    verdict = verify(tmp_path, before, after, steps=4, timeout=90)
    assert_equivalent(verdict)
    assert verdict.before.steps == 4


@on_2
def test_a_rebuilt_dataset_is_traced_to_its_line(tmp_path):
    found = trace(tmp_path, RIGHT["only a Dataset"][0], steps=10, timeout=90)
    assert (found.measures.steps, [site.line for site in found.sites]) == (10, [10])
