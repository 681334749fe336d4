"""Fixes that are written only on request, or only for some releases."""


def test_an_unsafe_fix_is_made_when_asked_for(snippets):
    code = "from unseen import model\nfor i in range(99):\n    out = model(x)\n    sess.run(out)\n"
    assert snippets.fixed(code, unsafe_fixes=True) == (
        "from unseen import model\nout = model(x)\nfor i in range(99):\n    sess.run(out)\n"
    )


def test_of_two_fed_values_of_unknown_kind_the_first_sets_the_dtype(snippets):
    code = "from unseen import pairs\nfor a, b in pairs():\n    sess.run(tf.add(a, b))\n"
    text = snippets.fixed(code, unsafe_fixes=True)
    assert "dtype = _tensor_dtype(a)" in text
    assert "a_input = tf.placeholder(dtype)" in text
    assert "b_input = tf.placeholder(a_input.dtype" in text


def test_a_release_before_load_gets_a_placeholder(snippets):
    code = "old = tf.mul(w, w)\nfor i in range(99):\n    sess.run(w.assign(np.full(2, i)))\n"
    assert "feed_dict=" in snippets.fixed(code)
    assert ".load(" in snippets.fixed(code.replace("tf.mul", "tf.multiply"))
