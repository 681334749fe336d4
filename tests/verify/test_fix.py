"""`fix --verify` writes only the fixes that hold."""

import json
import re

import pytest
from support.corpus import load_case, read_tree
from verify.harness import always, bulk, cli, command, forked, rewritten, training, write

from tfhoist.api.sifting import keep_verified
from tfhoist.findings import Finding, Fix, Note, Place, Repair
from tfhoist.sources import Change, Edit, read_source
from tfhoist.verify.options import RunOptions

FOUR_LEAKS = training(
    "a = sess.run(w[0])\nb = sess.run(w[1])\nc = sess.run(w[2])\nif i > 99:\n    d = sess.run(-w)",
    "first, second, third, minus = w[0], w[1], w[2], -w",
)


def sift(folder, **fixes):
    """Each fix is (old text, new text, safety), made by hand so that some can be wrong."""
    source = read_source(write(folder, FOUR_LEAKS) / "main.py")
    made, findings = {}, {}
    for name, (old, new, safety) in fixes.items():
        start = source.text.rindex(old)
        line, column, _ = source.locate(start)
        place = Place(source.path, line, column, line, column + len(old))
        made[name] = Fix(
            name, safety, {source.path: (Edit(start, start + len(old), new),)}, (place,)
        )
        findings[name] = Finding(
            "repeated-op", place, "", "", name, Note(place, ""), (), safety, name
        )

    def redo(ids):
        edits = [edit for name in ids for edit in made[name].edits[source.path]]
        return Repair(
            (Change(source, source.edited(edits)),) if edits else (),
            tuple(made[name] for name in made if name in ids),
            tuple(findings[name] for name in made if name in ids),
            tuple(findings[name] for name in made if name not in ids),
        )

    return keep_verified(redo(made), redo, folder, RunOptions(run=forked()))


@bulk
def test_the_guilty_fix_is_found_and_the_rest_are_kept(tmp_path):
    repair, verdict = sift(
        tmp_path,
        a=("w[0]", "first", "safe"),
        b=("w[1]", "third", "safe"),
        c=("w[2]", "third", "safe"),
    )
    assert [fix.id for fix in repair.fixes] == ["a", "c"]
    assert verdict.holds
    assert repair.left[0].reason.startswith("rejected by verification: step 1")
    assert verdict.notes[0].startswith("Dropped the fix at main.py:18")
    assert [site.line for site in verdict.growing] == [18]


@bulk
def test_nothing_is_kept_when_every_fix_is_wrong(tmp_path):
    repair, verdict = sift(tmp_path, a=("w[0]", "second", "safe"))
    assert (verdict.verdict, repair.changes) == ("different", ())


@bulk
@pytest.mark.parametrize(("safety", "kept"), [("safe", ["a", "d"]), ("unsafe", ["a"])])
def test_a_fix_that_never_ran_is_named_and_kept_only_if_safe(safety, kept, tmp_path):
    repair, verdict = sift(tmp_path, a=("w[0]", "first", "unsafe"), d=("-w", "minus", safety))
    assert [fix.id for fix in repair.fixes] == kept
    assert (verdict.verdict, verdict.not_exercised) == ("equivalent", ("main.py:21",))
    assert verdict.coverage == (1, len(kept), "fixes")


@bulk
def test_a_run_that_reached_no_fix_is_inconclusive(tmp_path):
    repair, verdict = sift(tmp_path, d=("-w", "minus", "safe"))
    assert (verdict.verdict, repair.changes) == ("inconclusive", ())


@always
def test_the_demonstration(tmp_path):
    folder = load_case("video_classifier").copy(tmp_path)
    files = read_tree(folder)
    flags = ("--run", command(), "--report", "report.html", "--report", "report.md")

    done = cli("fix", "--diff", "--verify", "--exit-zero", folder.name, *flags, cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    assert done.stdout == cli("fix", "--diff", folder.name, cwd=tmp_path).stdout
    headline = r"losses identical, 6 new ops a step -> 0, [\d.]+ ms a step -> [\d.]+ ms"
    assert re.search(f"equivalent: {headline}\n$", done.stderr)
    assert re.search(headline, (tmp_path / "report.md").read_text("utf-8"))
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<svg") == 4
    assert "tf.gather(logits, 0)" in page
    assert not re.search(r"<script|(src|href)=\"[^#]", page)
    assert read_tree(folder) == files


@bulk
def test_a_verified_fix_is_written_with_the_configured_command(tmp_path):
    text = training("print(sess.run(w[0]))")
    settings = f"[tool.tfhoist]\nrun = {json.dumps(forked('train.py'))}\nsteps = 5\n"
    write(tmp_path, {"train.py": text, "pyproject.toml": settings})
    done = cli("fix", "--verify", "--format", "json", cwd=tmp_path)
    verification = json.loads(done.stdout)["verification"]
    assert (done.returncode, verification["verdict"]) == (0, "equivalent")
    assert verification["before"]["steps"] == 5
    assert (tmp_path / "train.py").read_text() != text


@bulk
def test_growth_that_no_rule_found_is_reported(tmp_path):
    write(tmp_path, training("exec('sess.run(w * cost)')"))
    done = cli("fix", "--verify", "--run", forked(), cwd=tmp_path)
    assert "Still growing: main.py:17 adds 2 ops a step. Its constants: float32[]." in done.stdout
    assert done.returncode == 1


def test_nothing_is_written_when_the_original_fails(tmp_path):
    text = rewritten(
        training("print(sess.run(w[0]))"), "import numpy", "open('a.csv')\nimport numpy"
    )
    done = cli("fix", "--verify", "--exit-zero", cwd=write(tmp_path, text))
    assert done.returncode == 3
    assert "a file is missing" in done.stdout
    assert (tmp_path / "main.py").read_text() == text


def test_it_says_that_java_is_not_covered(tmp_path):
    pytest.importorskip("tree_sitter_java")
    code = (
        "import org.tensorflow.Tensor;\nclass A {\n  void f() {\n"
        "    Tensor<?> t = Tensor.create(1);\n    System.out.println(t.intValue());\n  }\n}\n"
    )
    done = cli("fix", "--verify", cwd=write(tmp_path, {"A.java": code}))
    assert "Not verified: the fixes to Java files" in done.stdout
