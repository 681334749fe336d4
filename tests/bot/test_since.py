import json

import pytest
from support.checkout import CLEAN, LEAK

SECOND = "        print(sess.run(tf.reduce_max(x)))\n"


def new_places(checkout, revision="HEAD", path="."):
    done = checkout.tfhoist("check", "--format", "json", "--since", revision, path)
    places = [(each["path"], each["line"]) for each in json.loads(done.stdout)["findings"]]
    assert done.returncode == int(bool(places))
    return places


def test_only_the_new_finding_is_reported(checkout):
    checkout.commit({"train.py": LEAK})
    assert new_places(checkout) == []
    checkout.write({"train.py": "# A new first line.\n" + LEAK + SECOND, "untracked.py": LEAK})
    assert new_places(checkout) == [("train.py", 10), ("untracked.py", 8)]


def test_a_renamed_file_keeps_its_old_findings(checkout):
    checkout.commit({"train.py": LEAK})
    checkout.git("mv", "train.py", "größe 2.py")
    checkout.commit({"größe 2.py": LEAK + SECOND})
    assert new_places(checkout, "HEAD~") == [("größe 2.py", 9)]


def test_of_two_equal_lines_the_added_one_is_new(checkout):
    checkout.commit({"train.py": LEAK})
    loop = "    for step in range(12):\n"
    earlier = (
        "    for warm in range(300):\n        print(sess.run(tf.reduce_sum(x)))\n    print()\n"
    )
    checkout.write({"train.py": LEAK.replace(loop, earlier + loop)})
    assert new_places(checkout) == [("train.py", 8)]


def test_a_new_loop_makes_an_untouched_file_leak(checkout):
    helper = "import tensorflow as tf\ndef total(sess, x):\n    return sess.run(tf.reduce_sum(x))\n"
    start = "import tensorflow as tf\nimport util\nx = tf.ones([2])\nsess = tf.Session()\n"
    checkout.commit({"util.py": helper, "train.py": start + "util.total(sess, x)\n"})
    checkout.write({"train.py": start + "while True:\n    util.total(sess, x)\n"})
    assert new_places(checkout) == [("util.py", 3)]


def test_a_fix_made_on_the_other_branch_does_not_make_the_finding_new(checkout):
    checkout.commit({"train.py": LEAK})
    checkout.git("branch", "topic")
    checkout.commit({"train.py": CLEAN})
    checkout.git("switch", "--quiet", "topic")
    assert new_places(checkout, "main") == []


def test_from_a_folder_of_the_checkout(checkout, monkeypatch):
    checkout.commit({"models/train.py": LEAK})
    checkout.write({"models/train.py": LEAK + SECOND})
    monkeypatch.chdir("models")
    assert new_places(checkout) == [("train.py", 9)]


def test_a_file_that_was_broken_before_is_no_error(checkout):
    checkout.commit({"old.py": "import tensorflow as tf\nfor (\n"})
    assert checkout.tfhoist("check", "--since", "HEAD").returncode == 0
    checkout.write({"old.py": "import tensorflow as tf\nwhile (\n"})
    assert checkout.tfhoist("check", "--since", "HEAD", "--exit-zero").returncode == 2


def test_fix_repairs_only_the_new_finding(checkout):
    checkout.commit({"train.py": LEAK})
    checkout.write({"train.py": LEAK + SECOND})
    assert checkout.tfhoist("fix", "--since", "HEAD").returncode == 0
    text = (checkout.root / "train.py").read_text()
    assert text.index("tf.reduce_max") < text.index("for step") < text.index("tf.reduce_sum")


@pytest.mark.parametrize("revision", ["nowhere", "--output=x", ""])
def test_an_unknown_revision(checkout, revision):
    checkout.commit({"train.py": LEAK})
    done = checkout.tfhoist("check", f"--since={revision}")
    assert done.returncode == 2
    assert "git knows no commit" in done.stderr


def test_outside_a_checkout(checkout, tmp_path):
    (tmp_path / "train.py").write_text(LEAK)
    done = checkout.tfhoist("check", "--since", "HEAD", tmp_path / "train.py")
    assert done.returncode == 2
    assert "not in a usable git checkout" in done.stderr
