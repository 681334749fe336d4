"""What a run has to show before it completes a placeholder. `tests/verify` makes such runs."""

import pytest

from tfhoist.api.fixing import plan_repair
from tfhoist.findings import Sightings, TensorType
from tfhoist.sources import Settings

HINT = "`fix --verify --unsafe-fixes` can take the dtype and shape from a run"
ROWS = "rows = [np.load(name) for name in open('names')]\n"
SQUARES = ROWS + "out = [sess.run(tf.square(row)) for row in rows]\n"
NORMS = ROWS + "out = [sess.run(tf.nn.l2_normalize(row, 1)) for row in rows]\n"
RESIZES = ROWS + "out = [sess.run(tf.image.resize_images(row, (4, 4))) for row in rows]\n"
HIDDEN_PEER = """
def score(batch):
    hidden = tf.abs(w)
    return tf.reduce_sum(hidden * batch)
for i in range(99):
    sess.run(score(np.random.rand(2)))
"""


def made(*types):
    return frozenset(TensorType(dtype, tuple(shape)) for dtype, *shape in types)


def repaired(snippets, code, passes, unsafe_fixes=True, is_whole=True):
    path = snippets.write(code)
    [finding] = plan_repair([path], Settings()).left
    assert finding.fix is None
    assert finding.reason.endswith(HINT)
    observed = {operand.name: Sightings(passes, is_whole) for operand in finding.to_observe}
    return plan_repair([path], Settings(unsafe_fixes=unsafe_fixes), observed=observed)


@pytest.mark.parametrize(
    ("code", "passes", "placeholder"),
    [
        (SQUARES, [("int64", 2), ("int64", 3, 4)], "(tf.int64)"),
        (NORMS, [("float32", 2, 3), ("float32", 5, 3)], "(tf.float32, [None, None])"),
        (RESIZES, [("uint8", 8, 8, 3), ("uint8", 8, 8, 3)], "(tf.uint8, [8, 8, 3])"),
        (HIDDEN_PEER, [("float32", 2), ("float32", 2)], "(tf.float32)"),
    ],
)
def test_only_what_the_ops_read_is_pinned(code, passes, placeholder, snippets):
    repair = repaired(snippets, code, [made(each) for each in passes])
    assert f" = tf.placeholder{placeholder}\n" in repair.changes[0].after.text
    assert not repair.left
    assert repair.fixed[0].fix == "unsafe"
    assert f"is always {passes[0][0]}" in repair.fixed[0].reason


@pytest.mark.parametrize(("is_whole", "extent"), [(True, "all 3"), (False, "the first 3")])
def test_the_reason_names_what_gives_the_dtype_and_how_much_was_seen(is_whole, extent, snippets):
    repair = repaired(snippets, HIDDEN_PEER, [made(("float32", 2))] * 3, is_whole=is_whole)
    assert repair.fixed[0].reason.endswith(
        f"takes from `hidden` is always float32, as in {extent} passes of the run"
    )


def test_two_places_with_one_text_keep_their_own_observations(snippets):
    path = snippets.write(
        ROWS + "print([sess.run([tf.square(row), tf.square(row)]) for row in rows])"
    )
    waiting = [each for f in plan_repair([path], Settings()).left for each in f.to_observe]
    observed = {
        operand.name: Sightings([made((dtype,))] * 2, True)
        for operand, dtype in zip(waiting, ("int64", "float64"), strict=True)
    }
    text = plan_repair([path], Settings(unsafe_fixes=True), observed=observed).changes[0].after.text
    assert text.index("placeholder(tf.int64)") < text.index("placeholder(tf.float64)")


def test_a_small_number_that_another_argument_shares_for_one_pass(snippets):
    repair = repaired(snippets, SQUARES, [made(("float32",), ("int32",)), made(("float32",))])
    assert "tf.placeholder(tf.float32)" in repair.changes[0].after.text


@pytest.mark.parametrize(
    ("code", "sightings", "reason"),
    [
        (SQUARES, [], "the run did not reach `row` twice"),
        (SQUARES, [made(("int32",))], "the run did not reach `row` twice"),
        (SQUARES, [made(("int32",)), made()], "`row` did not always become a constant"),
        (SQUARES, [made(("int32",)), made(("float32",))], "saw `row` as float32 and int32"),
        (SQUARES, [made(("int32",), ("int64",))] * 2, "saw `row` as int32 and int64"),
        (NORMS, [made(("float32", 2)), made(("float32", 2, 2))], "the shapes [2] and [2, 2]"),
        (RESIZES, [made(("uint8", 8, 8)), made(("uint8", 9, 8))], "shapes [8, 8] and [9, 8]"),
    ],
)
def test_a_run_with_no_single_answer_gives_no_fix(code, sightings, reason, snippets):
    repair = repaired(snippets, code, sightings)
    assert not repair.changes
    assert repair.left[0].reason.endswith(reason)


def test_it_is_not_written_as_a_safe_fix(snippets):
    repair = repaired(snippets, SQUARES, [made(("int32",))] * 2, unsafe_fixes=False)
    assert (repair.changes, repair.left[0].fix) == ((), "unsafe")


@pytest.mark.parametrize(
    "code",
    [
        ROWS + "for row in rows:\n    sess.run(tf.image.resize_images(row, (4, 4)))\n",
        "for i in range(99):\n    sess.run(tf.random_normal([2], seed=1))\n",
    ],
    ids=["it has a safe fix", "it is refused for another reason"],
)
def test_no_run_is_asked_for(code, snippets):
    [finding] = snippets.findings(code)
    assert not finding.to_observe
    assert HINT not in (finding.reason or "")
