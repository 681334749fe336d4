"""The programs in tests/refusals/*.txt, each with the reason why it is left as it is.

    == seeded-random: an op with a seed of its own
    for i in range(99):
        sess.run(tf.random_normal([2], seed=7))
    --
    has a seed

The code `assumption` stands for an unsafe fix. The piece of the sentence after `--` is optional.
A program follows `support.snippets.GRAPH`, unless it opens with `# preamble: eager` or
`# preamble: none`. `# target-tf: 1.4` sets the release, and `# file: NAME` starts another file.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from support.snippets import EAGER, GRAPH, Snippets

FOLDER = Path(__file__).parents[1] / "refusals"
PREAMBLES = {"graph": GRAPH, "eager": EAGER, "none": ""}


@dataclass(frozen=True)
class RefusalCase:
    name: str
    code: str
    program: str
    words: str

    @property
    def target_tf(self):
        return self._options.get("target-tf")

    @property
    def _options(self):
        return dict(re.findall(r"^# (preamble|target-tf): (.+)", self.program, re.MULTILINE))

    def write(self, folder):
        main, *others = re.split(r"^# file: (.+)\n", self.program, flags=re.MULTILINE)
        snippets = Snippets(folder)
        snippets.write(main, PREAMBLES[self._options.get("preamble", "graph")])
        for name, text in zip(others[::2], others[1::2], strict=True):
            snippets.write(text, "", name)


def load_refusals():
    cases = []
    for path in sorted(FOLDER.glob("*.txt")):
        for case in ("\n" + path.read_text("utf-8")).split("\n== ")[1:]:
            title, _, body = case.partition("\n")
            program, _, words = body.partition("\n--\n")
            name = f"{path.stem}/{title.replace(': ', '/').replace(' ', '-')}"
            cases.append(RefusalCase(name, title.partition(":")[0], program + "\n", words.strip()))
    return cases
