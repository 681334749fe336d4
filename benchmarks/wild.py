"""How right are `check` and `fix` on released packages that were not written for them?

    python benchmarks/wild.py [--write-docs] [--patch FILE]

The findings are compared with wild_labels.csv. One without a label counts as wrong, and is
listed so that it can be read and given one. The exit status is 1 if a target is missed.
"""

import argparse
import csv
import difflib
import json
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import packages
from figures import TFHOIST, machine, outcome, publish, table

LABELS = Path(__file__).with_name("wild_labels.csv")
TARGET_PRECISION = 0.95
QUEUES = "queue-pipeline"
KNOWN_ANSWERS = {
    "cleverhans/cleverhans/utils_tf.py:837": "repeated-op",
    "magenta/magenta/models/piano_genie/eval.py:214": "repeated-initializer",
    "tensor2tensor/tensor2tensor/bin/t2t_avg_all.py:98": None,
    "lucid/lucid/recipes/activation_atlas/render.py:153": None,
    "facenet/facenet/src/align/detect_face.py:92": None,
    "magenta/magenta/common/sequence_example_lib.py:66": QUEUES,
    "facenet/facenet/src/generative/train_vae.py:73": QUEUES,
    "luminoth/luminoth/datasets/base_dataset.py:43": QUEUES,
}


def run(command, folder):
    print(f"Running {command}", file=sys.stderr)
    arguments = [*TFHOIST, command, "--format", "json", "."]
    done = subprocess.run(arguments, cwd=folder, stdout=subprocess.PIPE, text=True)
    try:
        return json.loads(done.stdout)
    except json.JSONDecodeError:
        sys.exit(f"error: `tfhoist {command}` crashed with status {done.returncode}")


def place(finding):
    return f"{Path(finding['path']).as_posix()}:{finding['line']}"


def load_labels():
    with LABELS.open(encoding="utf-8", newline="") as file:
        labels = {row["place"]: row for row in csv.DictReader(file)}
    for row in labels.values():
        if row["verdict"] not in ("real", "false"):
            sys.exit(f"error: {LABELS}: the verdict of {row['place']} is neither real nor false")
    return labels


def compiles(source):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile(source, "fixed", "exec", dont_inherit=True)
        except SyntaxError:
            return False
    return True


def read_files(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in sorted(folder.rglob("*.py"))}


class Trial:
    """`check`, `fix` and a second `fix` on one copy of the packages."""

    def __init__(self, folder, labels):
        self.labels = labels
        self.before = read_files(folder)
        checked, fixed = run("check", folder), run("fix", folder)
        self.after = read_files(folder)
        again = run("fix", folder)
        self.changed = [name for name in self.after if self.after[name] != self.before[name]]
        self.unsettled = [n for n, text in read_files(folder).items() if text != self.after[n]]
        self.broken = [name for name in self.changed if not compiles(self.after[name])]
        errors = checked["errors"] + fixed["errors"] + again["errors"]
        self.errors = sorted({f"{error['path']}: {error['message']}" for error in errors})
        self.findings = checked["findings"]
        self.repaired = {place(finding) for finding in fixed["fixed"]}

    def labelled(self, verdict):
        """The findings with that verdict; with None, those that have no label."""
        return [f for f in self.findings if self.labels.get(place(f), {}).get("verdict") == verdict]

    def rules_at(self, where):
        return [finding["rule"] for finding in self.findings if place(finding) == where]

    def wrong_answers(self):
        expected = {where: [rule] if rule else [] for where, rule in KNOWN_ANSWERS.items()}
        return [where for where, rules in expected.items() if self.rules_at(where) != rules]

    def patch(self):
        for name in self.changed:
            old, new = (files[name].splitlines(True) for files in (self.before, self.after))
            yield from difflib.diff_bytes(difflib.unified_diff, old, new, *[name.encode()] * 2)


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "0 of 0"


def targets(trial):
    """Rows of what was measured, the figure, the target, and whether it is met."""
    real, found = len(trial.labelled("real")), len(trial.findings)
    precise = found > 0 and real >= TARGET_PRECISION * found
    wrong, known = trial.wrong_answers(), len(KNOWN_ANSWERS)
    compiling = share(len(trial.changed) - len(trial.broken), len(trial.changed))
    return [
        ("Crashes and unreadable files", len(trial.errors), "0", not trial.errors),
        ("Findings that are real", share(real, found), f"{TARGET_PRECISION:.0%}", precise),
        ("Known answers right", share(known - len(wrong), known), "all", not wrong),
        ("Fixed files that compile", compiling, "all", not trial.broken),
        ("Files that a second `fix` changes", len(trial.unsettled), "0", not trial.unsettled),
    ]


def by_kind(trial):
    rows = []
    for kind, wanted in (("Leaks", {False}), ("Queue pipelines", {True}), ("All", {False, True})):
        found = [f for f in trial.findings if (f["rule"] == QUEUES) in wanted]
        real = [f for f in found if f in trial.labelled("real")]
        repaired = sum(place(f) in trial.repaired for f in real)
        unsafe = sum(f["fix"] == "unsafe" for f in real)
        rows.append([kind, share(len(real), len(found)), share(repaired, len(real)), unsafe])
    return table(["", "Real", "Real ones that plain `fix` repairs", "With an unsafe fix"], rows)


def refusals(trial):
    left = (f for f in trial.labelled("real") if place(f) not in trial.repaired)
    # Without the code that they quote, reasons of one kind are equal.
    reasons = Counter(re.sub("`[^`]*`", "X", (f["reason"] or "none").split("; ")[0]) for f in left)
    return table(["Commonest reasons for leaving a real finding", "Times"], reasons.most_common(5))


def faults(trial):
    """Each place where tfhoist and the labels disagree."""
    rows = [(place(f), f"no label yet: {f['rule']}, {f['message']}") for f in trial.labelled(None)]
    for finding in trial.labelled("false"):
        fault = "false alarm, changed" if place(finding) in trial.repaired else "false alarm"
        rows.append((place(finding), f"{fault}: {trial.labels[place(finding)]['why']}"))
    for where, label in trial.labels.items():
        if label["verdict"] == "real" and not trial.rules_at(where):
            rows.append((where, f"not reported: {label['why']}"))
    rows += [(where, "a known answer is wrong") for where in trial.wrong_answers()]
    rows += [(name, "does not compile after `fix`") for name in trial.broken]
    rows += [(name, "a second `fix` changes it") for name in trial.unsettled]
    rows += [error.split(": ", 1) for error in trial.errors]
    return [table(["Place", "Fault"], [(f"`{p}`", fault) for p, fault in rows])] if rows else []


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, default=packages.CACHE, help="keeps the downloads")
    parser.add_argument("--patch", type=Path, help="write what `fix` changed to this file")
    parser.add_argument("--write-docs", action="store_true", help="update docs/benchmarks.md")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = packages.unpack(options.cache, Path(scratch))
        heading = f"{machine()}\nInput: {packages.describe(files)}."
        trial = Trial(Path(scratch), load_labels())
    if options.patch:
        options.patch.write_bytes(b"".join(trial.patch()))
    rows = targets(trial)
    summary = table(["", "Result", "Target", ""], [(*row, outcome(met)) for *row, met in rows])
    paragraphs = [heading, summary, by_kind(trial), refusals(trial), *faults(trial)]
    publish("wild", paragraphs, options.write_docs)
    return 0 if all(met for *_, met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
