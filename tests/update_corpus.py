"""Record what tfhoist does today as the corpus's expected results.

    python tests/update_corpus.py [NAME...]

It rewrites each case's expected.patch and `rules`. Read the diff before you commit it.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support.corpus import load_case, load_cases

import tfhoist

RULES_ENTRY = re.compile(r"^rules\s*=\s*\[[^\]]*\]\n?", re.MULTILINE)


def update(case):
    with tempfile.TemporaryDirectory() as scratch:
        folder = case.copy(Path(scratch))
        rules = sorted(finding.rule for finding in tfhoist.check([folder]).findings)
        command = [sys.executable, "-m", "tfhoist", "fix", "--diff", "."]
        diff = subprocess.run(command, cwd=folder, capture_output=True)
    # A crash exits with 1 too, and its empty output must not pass for "no change".
    if diff.returncode not in (0, 1) or b"Traceback (most recent call last)" in diff.stderr:
        sys.exit(f"{case.name}: fix --diff failed\n{diff.stderr.decode(errors='replace')}")

    if diff.stdout:
        case.patch.write_bytes(diff.stdout)
    else:
        case.patch.unlink(missing_ok=True)
    settings = case.folder / "case.toml"
    text = RULES_ENTRY.sub("", settings.read_text("utf-8")).rstrip("\n") + "\n"
    if rules:
        text += f"rules = {json.dumps(rules)}\n"
    settings.write_text(text, "utf-8", newline="\n")
    outcome = "patched" if diff.stdout else "unchanged"
    print(f"{case.name} ({case.kind}): {outcome}; {', '.join(rules) or 'no findings'}")


if __name__ == "__main__":
    for case in [load_case(name) for name in sys.argv[1:]] or load_cases():
        update(case)
