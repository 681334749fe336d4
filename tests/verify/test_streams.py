"""Other random numbers are excused. Numbers that stop varying are not."""

import pytest
from verify.harness import (
    V2,
    assert_different,
    assert_equivalent,
    bulk,
    on_2,
    program,
    rewritten,
    verify,
)

SEED = "tf.set_random_seed(3)"
NEW_SESSIONS = program("""
    # seed
    x = tf.placeholder(tf.float32, [])
    # setup
    for i in range(6):
        with tf.Session() as sess:
            print(sess.run(x + tf.random_normal([3]), {x: i}))
""")
EPOCHS = program("""
    # seed
    data = tf.data.Dataset.range(6)
    total = tf.Variable(0, dtype=tf.int64)
    sess = tf.Session()
    sess.run(total.initializer)
    # setup
    for epoch in range(3):
        add = total.assign_add(data.shuffle(6).make_one_shot_iterator().get_next()) * 1
        for i in range(6):
            sess.run(add)
""")


def hoisted_draw(seed):
    before = rewritten(NEW_SESSIONS, "# seed", seed)
    draw = "x + tf.random_normal([3])"
    return before, rewritten(before, draw, "op", "# setup", f"op = {draw}")


def hoisted_iterator(seed):
    before = rewritten(EPOCHS, "# seed", seed)
    setup = "rows = data.shuffle(6).make_initializable_iterator()\n"
    setup += "add = total.assign_add(rows.get_next()) * 1"
    built = next(line.strip() for line in before.splitlines() if "one_shot" in line)
    return before, rewritten(before, built, "sess.run(rows.initializer)", "# setup", setup)


@bulk
@pytest.mark.parametrize("hoisted", [hoisted_draw, hoisted_iterator])
def test_without_a_graph_seed_each_start_gives_new_numbers(hoisted, tmp_path):
    assert_equivalent(verify(tmp_path, *hoisted(""), steps=50))


@bulk
def test_one_sample_for_ever_is_seen_in_a_value_that_still_varies(tmp_path):
    assert_different(verify(tmp_path, *hoisted_draw(SEED)), "step 2")


@bulk
def test_one_order_for_ever_is_seen_in_a_value_that_still_varies(tmp_path):
    verdict = verify(tmp_path, *hoisted_iterator(SEED), steps=50)
    assert_different(verdict, "the same order each time it is started")


@bulk
def test_one_session_runs_on_under_a_graph_seed(tmp_path):
    one_session = ("with tf.Session() as sess:", "if True:", "for i", "sess = tf.Session()\nfor i")
    assert_equivalent(verify(tmp_path, *(rewritten(v, *one_session) for v in hoisted_draw(SEED))))


@bulk
def test_a_new_graph_with_the_same_seed_repeats_its_sample(tmp_path):
    before = program(f"""
        {SEED}
        for i in range(6):
            with tf.Session() as sess:
                pass
                print(sess.run(tf.random_normal([3])))
    """)
    after = rewritten(before, "with ", "with tf.Graph().as_default(), ", "pass", SEED)
    assert_different(verify(tmp_path, before, after), "step 2")


@on_2
@pytest.mark.parametrize(
    ("built", "used"),
    [
        ("tf.function(lambda: tf.random.normal([2]))", "print(made())"),
        ("tf.data.Dataset.range(4).shuffle(4)", "print([int(n) for n in made])"),
    ],
    ids=["function", "shuffle"],
)
@pytest.mark.parametrize("seed", ["", "tf.random.set_seed(1)"])
def test_a_global_seed_makes_rebuilding_visible(built, used, seed, tmp_path):
    before = f"{V2}{seed}\nfor i in range(4):\n    made = {built}\n    {used}\n"
    after = f"{V2}{seed}\nmade = {built}\nfor i in range(4):\n    {used}\n"
    verdict = verify(tmp_path, before, after, steps=50)
    assert verdict.verdict == ("different" if seed else "equivalent"), verdict.reason
