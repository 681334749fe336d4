import subprocess
import sys

import pytest
from support.java import findings_in, fixed_bytes

from tfhoist import java
from tfhoist.sources import read_source

TEMPLATE = """\
import java.util.List; import org.tensorflow.*;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

class Model {
    Graph graph;
    Session session;
    Object field;

    Object method(Session.Runner given, Unknown unknown, Ops tf) {
        %s
    }

    private void grow(Graph on) {
        on.opBuilder("NoOp", "n").build();
    }
}
"""
RUN = 'session.runner().addTarget("t").run();'
TWO = 'List<Tensor<?>> all = session.runner().fetch("a").fetch("b").run();'
TYPED = "Tensor<?> showsTheRelease;"
BUILD = 'opBuilder("NoOp", "n").build();'


@pytest.fixture
def method(tmp_path):
    def written(body):
        (tmp_path / "Model.java").write_text(TEMPLATE % body)
        return tmp_path / "Model.java"

    return written


@pytest.mark.parametrize(
    "body",
    [
        "return Tensor.create(1);",
        "Tensor t = Tensor.create(1); Object alias = t; return alias;",
        "field = Tensor.create(1);",
        "unknown.take(Tensor.create(1));",
        "return new Holder(Tensor.create(1));",
        "Tensor[] all = {Tensor.create(1)};",
        "Tensor t = Tensor.create(1); try (t) { t.intValue(); }",
        "Tensor t = Tensor.create(1); unknown.later(t::close);",
        'given.feed("x", Tensor.create(1));',
        'return session.runner().feed("x", Tensor.create(1));',
        'unknown.feed("x", Tensor.create(1));',
        'unknown.setAttr("x", Tensor.create(1));',
        'return session.runner().fetch("y").run().get(0);',
        'for (Tensor t : session.runner().fetch("y").run()) t.close();',
        'return session.runner().fetch("y").run().remove(0);',
        f"{TWO} all.get(0).close(); all.remove(0); all.get(0).close();",
        f"{TWO} for (Tensor t : all) t.close(); all.clear();",
        "TFloat32 t = TFloat32.vectorOf(1f); return t.slice();",
        "TFloat32 t = TFloat32.vectorOf(1f); t.scalars().forEach(s -> unknown.take(s));",
        RUN,
        "unknown.run();",
        "Tensor.create(1); // tfhoist: ignore",
        "Tensor t = Tensor.create( /* tfhoist: ignore[java-unclosed-tensor] */\n 1);",
        f"for (;;) {{ graph.{BUILD} }}",
        f"for (;;) {{ try (Graph g = new Graph()) {{ g.{BUILD} {RUN} }} }}",
        f"for (;;) {{ graph = new Graph(); grow(graph); {RUN} }}",
        f"for (;;) {{ if (field == null) field = graph.{BUILD} {RUN} }}",
        f"Ops eager = Ops.create(); for (;;) {{ eager.constant(1); {RUN} }}",
    ],
)
def test_not_a_finding(method, body):
    assert findings_in(method(body)) == []


@pytest.mark.parametrize(
    "build", [f"graph.{BUILD}", "tf.math.add(a, b);", 'tf.withName("c").constant(1);']
)
def test_an_op_in_a_loop_that_runs_is_reported(method, build):
    [finding] = findings_in(method(f"while (true) {{\n{build}\n{RUN} }}"))
    assert (finding.rule, finding.place.line, finding.fix) == ("java-op-in-loop", 12, None)
    assert finding.loop.place.line == 11


def test_an_op_in_a_called_method_names_the_call(method):
    [finding] = findings_in(method(f"for (;;) {{ grow(graph); {RUN} }}"))
    assert finding.place.line == 15
    assert [note.text for note in finding.chain] == ["calls `grow`"]


def test_ignoring_another_rule_silences_nothing(method):
    assert len(findings_in(method("Tensor.create(1); // tfhoist: ignore[java-op-in-loop]"))) == 1


REFUSALS = {
    "java-in-lambda": "unknown.later(() -> Tensor.create(1).intValue());",
    "java-in-branch": "int n = field == null ? Tensor.create(1).intValue() : 0;",
    "java-no-place-for-try": "while (Tensor.create(1).intValue() > 0) { }",
    "java-order-changes": f"{TYPED} int n = unknown.next() + Tensor.create(field).intValue();",
    "java-kept-across-passes": "Tensor t = null; for (;;) { t.intValue(); t = Tensor.create(1); }",
    "java-used-after-block": "Tensor t; { t = Tensor.create(1); } t.intValue();",
    "java-hides-variable": (
        "switch (1) { case 1: Tensor t = Tensor.create(1); int a = t.intValue(), b; case 2: b = "
        "1; }"
    ),
    "java-partly-closed": f"{TWO} all.get(0).close();",
    "java-list-in-try-header": (
        f'{TYPED} try (Unknown u = unknown.open(given.fetch("a").fetch("b").run().size())) {{ }}'
    ),
    "java-cast-not-closable": "((Object) Tensor.create(1)).hashCode();",
    "java-op-not-moved": f"for (;;) {{ graph.{BUILD} {RUN} }}",
}


@pytest.mark.parametrize("code", REFUSALS)
def test_each_refusal_has_its_code(method, code):
    [finding] = findings_in(method(REFUSALS[code]))
    assert (finding.fix, finding.reason_code) == (None, code)


def test_no_type_is_guessed_when_the_release_is_unknown(method):
    path = method('session.runner().fetch("a").fetch("b").run().get(1).shape();')
    [finding] = findings_in(path)
    assert finding.reason_code == "java-unknown-release"
    assert fixed_bytes(path) == path.read_bytes()


@pytest.mark.parametrize("imported", ["org.pytorch.Tensor", "org.tensorflow.lite.Tensor"])
def test_the_tensors_of_other_libraries_are_left(tmp_path, imported):
    path = tmp_path / "A.java"
    path.write_text(f"import {imported};\nclass A {{ void f() {{ Tensor.create(1); }} }}")
    assert findings_in(path) == []


def test_a_broken_file_does_not_stop_the_others(method, tmp_path):
    (tmp_path / "Broken.java").write_text("import org.tensorflow.Tensor;\nclass B { int x = ; }\n")
    (tmp_path / "pom.xml").write_text("<project>\norg.tensorflow</other>")
    method("Tensor.create(1);")
    findings, _, errors = java.survey([read_source(path) for path in sorted(tmp_path.iterdir())])
    assert len(findings) == 1
    assert [error.message for error in errors] == [
        "syntax error (line 2)",
        "is not valid XML: mismatched tag (line 2)",
    ]


def test_without_the_extra_the_files_are_named_as_skipped(method):
    code = (
        "import sys; sys.modules['tree_sitter'] = None\n"
        "from tfhoist import java, sources\n"
        "files = [sources.read_source(sys.argv[1])]\n"
        "print(java.survey(files), [s.path.name for s in java.skipped(files)])"
    )
    command = [sys.executable, "-c", code, method("Tensor.create(1);")]
    assert subprocess.check_output(command, text=True) == "([], [], []) ['Model.java']\n"


def pom(version, artifact="tensorflow", comment=""):
    return (
        "<project><name>Größe</name><properties><tf>1.0.1</tf></properties><dependencies>\n"
        f"<dependency><groupId>org.tensorflow</groupId><artifactId>{artifact}</artifactId>\n"
        f"<version>{version}</version>{comment}</dependency></dependencies></project>"
    )


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("pom.xml", pom("1.1.0"), [3]),
        ("pom.xml", pom("1.2.0-rc0"), [3]),
        ("pom.xml", pom("${tf}"), [3]),
        ("pom.xml", pom("1.2.0-rc1"), []),
        ("pom.xml", pom("1.15.0"), []),
        ("pom.xml", pom("${elsewhere}"), []),
        ("pom.xml", pom("[1.1.0,)"), []),
        ("pom.xml", pom("0.4.2", "tensorflow-core-platform"), []),
        ("pom.xml", pom("1.1.0", "tensorflow-core-api"), []),
        ("pom.xml", pom("1.1.0", comment="<!-- tfhoist: ignore -->"), []),
        ("build.gradle", "compile 'org.tensorflow:tensorflow:1.1.0'", [1]),
        ("build.gradle", "def v = '1.1.0'\ncompile \"org.tensorflow:tensorflow:$v\"", [2]),
        ("build.gradle", "api group: 'org.tensorflow', name: 'tensorflow', version: '1.1.0'", [1]),
        ("build.gradle.kts", 'implementation("org.tensorflow:libtensorflow:1.1.0-rc2")', [1]),
        ("build.gradle", "// compile 'org.tensorflow:tensorflow:1.1.0'", []),
        ("build.gradle", "compile 'org.tensorflow:tensorflow-lite:0.1.7'", []),
        ("build.gradle", "compile 'org.tensorflow:tensorflow-android:1.+'", []),
    ],
)
def test_a_pin_of_a_leaking_runtime(tmp_path, name, text, lines):
    (tmp_path / name).write_text(text, "utf-8")
    findings = findings_in(tmp_path / name)
    assert [finding.place.line for finding in findings] == lines
    assert all(finding.reason_code == "java-runtime-leaks" for finding in findings)
