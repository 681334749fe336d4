"""How much work tfhoist does. It is counted, since seconds vary with the machine."""

import gc
import weakref

import pytest
from support.files import write_tree

import tfhoist
from tfhoist.analysis.program import Program
from tfhoist.sources import source

HEADER = "import tensorflow as tf\nx = tf.constant(1.0)\nsess = tf.Session()\n"
HELPER = HEADER + "def score():\n    return sess.run(tf.square(x))\n"
CALLER = "import helper\nimport units\nfor step in range(100):\n    print(helper.score())\n"
UNITS = "def inches(metres):\n    return metres * 39.37\n"


@pytest.fixture
def parsed(monkeypatch):
    texts, parse = [], source.parse_python3
    monkeypatch.setattr(source, "parse_python3", lambda text: texts.append(text) or parse(text))
    return texts


def test_a_file_that_cannot_bear_on_a_finding_is_parsed_only_if_it_is_named(tmp_path, parsed):
    write_tree(tmp_path, {"setup.py": "", "helper.py": HELPER, "a.py": CALLER, "units.py": UNITS})
    assert len(tfhoist.check(tmp_path / "helper.py").findings) == 1
    assert CALLER in parsed and UNITS not in parsed
    tfhoist.check([tmp_path / "helper.py", tmp_path / "units.py"])
    assert parsed.count(UNITS) == 1


@pytest.mark.parametrize(("ending", "findings"), [("print 'done'\n", 1), ("def broken(:\n", 0)])
def test_a_file_that_is_parsed_late_gives_what_it_gives_when_named(tmp_path, ending, findings):
    write_tree(tmp_path, {"setup.py": "", "helper.py": HELPER, "a.py": CALLER + ending})
    alone, whole = tfhoist.check(tmp_path / "helper.py"), tfhoist.check(tmp_path)
    assert alone.findings == whole.findings and len(alone.findings) == findings
    assert not alone.errors and len(whole.errors) == 1 - findings


def test_each_analysis_is_freed_before_the_next_begins(tmp_path, monkeypatch):
    """There are two groups, and each takes two rounds."""
    alive, counts, make = weakref.WeakSet(), [], Program.__init__

    def counting(program, *arguments):
        make(program, *arguments)
        alive.add(program)
        counts.append(len(alive))

    monkeypatch.setattr(Program, "__init__", counting)
    leak = HEADER + "for step in range(100):\n    print(sess.run(tf.square(x)))\n"
    assert len(tfhoist.fix(write_tree(tmp_path, {"a.py": leak, "b.py": leak})).fixed) == 2
    assert counts == [1, 1, 1, 1] and gc.isenabled()
