"""Leaks whose obvious fix would change the program. Each stays as it is, and says why.

The cases stand in the text files beside this one:

    == seeded-random: an op with a seed of its own
    for i in range(99):
        sess.run(tf.random_normal([2], seed=7))
    --
    has a seed

The code `assumption` stands for an unsafe fix. The piece of the sentence after `--` is optional.
A program follows `support.snippets.GRAPH`, unless it opens with `# preamble: eager` or
`# preamble: none`. `# target-tf: 1.4` sets the release, and `# file: NAME` starts another file.
"""

import ast
import re
from pathlib import Path

import pytest
from support.snippets import EAGER, GRAPH, Snippets

import tfhoist

HERE = Path(__file__).parent
PREAMBLES = {"graph": GRAPH, "eager": EAGER, "none": ""}


def load_cases():
    for path in sorted(HERE.glob("*.txt")):
        for case in ("\n" + path.read_text("utf-8")).split("\n== ")[1:]:
            title, _, body = case.partition("\n")
            program, _, words = body.partition("\n--\n")
            name = f"{path.stem}/{title.replace(': ', '/').replace(' ', '-')}"
            yield pytest.param(title.partition(":")[0], program + "\n", words.strip(), id=name)


def codes_in_source():
    for path in Path(tfhoist.__file__).parent.rglob("*.py"):
        text = path.read_text("utf-8")
        if "planning.refusals import" in text:
            for node in ast.walk(ast.parse(text)):
                is_refusal = isinstance(node, ast.Call) and ast.unparse(node.func) == "Refusal"
                if is_refusal and isinstance(node.args[0], ast.Constant):
                    yield node.args[0].value


@pytest.mark.parametrize(("code", "program", "words"), list(load_cases()))
def test_a_leak_is_left_with_its_reason(code, program, words, tmp_path):
    options = dict(re.findall(r"^# (preamble|target-tf): (.+)", program, re.MULTILINE))
    main, *others = re.split(r"^# file: (.+)\n", program, flags=re.MULTILINE)
    snippets = Snippets(tmp_path)
    snippets.write(main, PREAMBLES[options.get("preamble", "graph")])
    for name, text in zip(others[::2], others[1::2], strict=True):
        snippets.write(text, "", name)

    repair = tfhoist.fix(tmp_path, write=False, target_tf=options.get("target-tf"))

    assert not repair.errors
    assert not repair.changes
    reasons = {
        (finding.reason, "assumption" if finding.fix == "unsafe" else finding.reason_code)
        for finding in repair.left
    }
    assert any(found == code and words in reason for reason, found in reasons), reasons


def test_each_code_has_a_case():
    """A code that needs a run, or a fault of the machine, is asserted in a test of its own."""
    covered = {case.values[0] for case in load_cases()}
    for path in HERE.parent.rglob("test_*.py"):
        covered.update(re.findall(r'reason_code == "([\w-]+)"', path.read_text("utf-8")))

    assert set(codes_in_source()) - {"unnamed"} <= covered
