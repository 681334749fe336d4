"""What the rules for TensorFlow 2 find, leave alone and write."""

import os
from pathlib import Path

import pytest
from support.corpus import Runner, load_case
from support.snippets import EAGER, cases

import tfhoist

KERAS = f"""{EAGER}
tf.keras.utils.set_random_seed(0)
net = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(1, name="top")])
data = np.random.rand(500, 2)
"""
SUBMODEL = """
row = tf.keras.Input((2,))
hidden = tf.keras.layers.Dense(2)(row)
for i in range(99):
    trunk = tf.keras.Model(row, hidden)
    print(trunk.predict_on_batch(data))
"""


def read(name):
    return cases(Path(__file__).with_name(name).read_text("utf-8"))


@pytest.mark.parametrize(("before", "after"), read("tensorflow2_pairs.txt"))
def test_the_rewrite(before, after, snippets):
    assert snippets.fixed(before, KERAS).lstrip("\n") == after


@pytest.mark.parametrize("code", read("tensorflow2_quiet.txt"))
def test_nothing_is_reported(code, snippets):
    assert not snippets.findings(code, KERAS)


@pytest.mark.parametrize(
    "rows",
    [
        "data[i][None]",
        "data[i][np.newaxis, :]",
        "np.expand_dims(read(i), axis=0) / 255.0",
        "read(i).reshape(1, -1).astype('float32')",
        "np.reshape(read(i), (1,) + SHAPE)",
        "np.array([read(i)])",
        "tf.convert_to_tensor([read(i)])",
        "data[i : i + 8]",
        "data[np.random.randint(0, 500, 16)]",
        "[data[i][None], np.zeros((1, 4))]",
    ],
)
def test_the_source_shows_one_batch(rows, snippets):
    (finding,) = snippets.findings(f"for i in range(99):\n    y = net.predict({rows})\n", KERAS)

    assert (finding.rule, finding.fix) == ("repeated-predict", "safe")


@pytest.mark.parametrize(
    ("layer", "is_reported"),
    [
        ("Dense(units=2)", True),
        ("Dense(output_dim=2)", False),
        ("Embedding(9, output_dim=2)", True),
    ],
)
def test_the_predict_of_keras_1_builds_no_pipeline(layer, is_reported, snippets):
    start = f"import keras\nnet = keras.Sequential([keras.layers.{layer}])\n"
    code = "for i in range(99):\n    print(net.predict(read(i).reshape(1, -1)))\n"

    assert bool(snippets.findings(code, start)) == is_reported


@pytest.mark.parametrize("pin", ["==2.4", ">=2.2"])
def test_an_old_release_gets_its_own_spelling(pin, snippets):
    snippets.write(f"tensorflow{pin}\n", "", "requirements.txt")
    code = "total = tf.function(lambda x: x)\nfor i in range(99):\n    total(np.ones(i))\n"

    assert "experimental_relax_shapes=True" in snippets.fixed(code, EAGER)


@pytest.mark.parametrize(
    ("settings", "is_reported"),
    [
        ({}, True),
        ({"select": ["rebuilt-model"]}, True),
        ({"select": ["rebuilt-submodel"]}, True),
        ({"select": ["repeated-op"]}, False),
        ({"ignore": ["rebuilt-model"]}, False),
        ({"ignore": ["rebuilt-submodel"]}, False),
    ],
)
def test_settings_for_rebuilt_model_cover_submodels(settings, is_reported, snippets):
    rules = [finding.rule for finding in snippets.findings(SUBMODEL, KERAS, **settings)]

    assert rules == (["rebuilt-submodel"] if is_reported else [])


@pytest.mark.parametrize("rule", ["rebuilt-model", "rebuilt-submodel"])
def test_a_comment_with_either_name_silences_a_submodel(rule, snippets):
    code = SUBMODEL.replace("hidden)\n", f"hidden)  # tfhoist: ignore[{rule}]\n")

    assert not snippets.findings(code, KERAS)


def test_a_submodel_keeps_the_fingerprint_that_rebuilt_model_gave_it(snippets):
    (finding,) = snippets.findings(SUBMODEL, KERAS)

    assert finding.fingerprint == "fd4f71008259ec10-1"


@pytest.fixture(scope="module")
def keras2():
    if not (python := os.environ.get("TFHOIST_TEST_PYTHON215")):
        pytest.skip("TFHOIST_TEST_PYTHON215 is not set")
    runner = Runner(python)
    yield runner
    runner.close()


@pytest.mark.keras2
@pytest.mark.parametrize(
    "name", ["keras_q_learning", "keras_stream_score", "layer_activations", "soft_target_update"]
)
def test_the_patch_holds_on_keras_2(name, keras2, tmp_path):
    folder = load_case(name).copy(tmp_path)
    (before,) = keras2.run(folder / "main.py", [6])
    assert tfhoist.fix(folder, target_tf="2.15").changes
    short, long = keras2.run(folder / "main.py", [6, 12])

    assert keras2.version.startswith("2.15")
    assert (before.error, short.error) == (None, None)
    assert short.stdout == before.stdout
    assert short.size == long.size < before.size


@pytest.mark.tensorflow
def test_a_traced_jacobian_gives_the_same_roots(runner, tmp_path):
    if runner.major != "2":
        pytest.skip("needs TensorFlow 2")
    folder = load_case("newton_jacobian").copy(tmp_path)
    (before,) = runner.run(folder / "main.py", [6])
    assert tfhoist.fix(folder, unsafe_fixes=True).changes
    short, long = runner.run(folder / "main.py")

    assert short.stdout == before.stdout != ""
    assert short.size == long.size


def test_a_tape_in_the_loop_moves_into_a_function(snippets):
    code = """
    for i in range(99):
        x = tf.ones(2) * i
        with tf.GradientTape() as tape:
            y = w * x
        print(y, tape.jacobian(y, w).numpy())
    """

    assert snippets.fixed(code, EAGER, unsafe_fixes=True).strip() == (
        "@tf.function\n"
        "def traced_jacobian(x):\n"
        "    with tf.GradientTape() as tape:\n"
        "        y = w * x\n"
        "    return y, tape.jacobian(y, w)\n\n\n"
        "for i in range(99):\n"
        "    x = tf.ones(2) * i\n"
        "    y, jacobian = traced_jacobian(x)\n"
        "    print(y, jacobian.numpy())"
    )


def test_a_submodel_from_a_helper_is_one_finding_that_its_call_can_silence(snippets):
    code = SUBMODEL.replace("tf.keras.Model(row, hidden)", "cut()").replace(
        "for i", "def cut():\n    return tf.keras.Model(row, hidden)\nfor i"
    )
    silenced = code.replace("= cut()", "= cut()  # tfhoist: ignore[rebuilt-model]")

    assert [finding.rule for finding in snippets.findings(code, KERAS)] == ["rebuilt-submodel"]
    assert not snippets.findings(silenced, KERAS)
