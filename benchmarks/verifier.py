"""Is each right rewrite in the corpus judged equivalent every time, and what does that cost?

    python benchmarks/verifier.py --python /envs/tf115/bin/python [--rounds 10] [NAME...]

The cost is the processor time of `tfhoist verify` over that of the two programs run bare. Both
sides run each program to its end, so that they do the same work.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.corpus import load_cases

import tfhoist

TARGET_COST = 1.3
# Bare runs are spread among the rounds, so that a busy minute slows both sides.
ROUNDS_PER_BARE_RUN = 4
TFHOIST = [sys.executable, "-c", "from tfhoist.cli import main; main()"]


def children_seconds():
    times = os.times()
    return times.children_user + times.children_system


def timed(arguments, folder, environment):
    started = children_seconds()
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    return children_seconds() - started, done


def measure(case, options, scratch):
    """The verdicts and the cost, or None if `fix` changes nothing."""
    before, after = case.copy(scratch / "before"), case.copy(scratch / "after")
    if not tfhoist.fix([after]).changes:
        return None
    environment = {**os.environ, "STEPS": str(options.steps)}
    run = ["--run", shlex.join([options.python, "main.py"]), "--steps", "50000"]
    arguments = [*TFHOIST, "verify", before, after, "--format", "json", *run]
    verdicts, seconds, bare = [], [], []
    for number in range(options.rounds):
        taken, done = timed(arguments, scratch, environment)
        seconds.append(taken)
        verdicts.append(json.loads(done.stdout) if done.stdout else {"reason": done.stderr})
        if number % ROUNDS_PER_BARE_RUN == 0:
            # In copies, for a bare run leaves its files behind.
            copies = [shutil.copytree(f, f.with_name(f"bare-{number}")) for f in (before, after)]
            alone = [options.python, "main.py"]
            bare.append(sum(timed(alone, folder, environment)[0] for folder in copies))
    return verdicts, statistics.median(seconds), statistics.median(bare)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="parts of the names of corpus programs")
    parser.add_argument("--python", default=sys.executable, help="a Python with TensorFlow")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--steps", type=int, default=12, help="the corpus's STEPS")
    options = parser.parse_args()
    ask = [options.python, "-c", "import tensorflow as tf; print(tf.__version__)"]
    release = subprocess.run(ask, check=True, capture_output=True, text=True).stdout.strip()

    rows = []
    for case in load_cases():
        is_wanted = not options.names or any(name in case.name for name in options.names)
        if not is_wanted or case.tensorflow not in (None, release[0]):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            result = measure(case, options, Path(scratch))
        if result:
            verdicts, seconds, bare = result
            wrong = [v["reason"] for v in verdicts if v.get("verdict") != "equivalent"]
            rows.append((len(wrong), seconds, bare))
            held = f"{options.rounds - len(wrong)}/{options.rounds}"
            cost = f"{seconds:5.1f} s / {bare:5.1f} s = {seconds / bare:4.2f}x"
            print(f"{case.name:28} {held:>5} {cost}", *wrong[:1], flush=True)
    if not rows:
        sys.exit("no corpus program with a fix has such a name")

    costs = [seconds / bare for _, seconds, bare in rows]
    always = sum(not wrong for wrong, _, _ in rows)
    in_all = sum(row[1] for row in rows) / sum(row[2] for row in rows)
    print(f"TensorFlow {release}: {always} of {len(rows)} equivalent in every round")
    print(
        f"cost: {in_all:.2f}x in all, median {statistics.median(costs):.2f}x, "
        f"worst {max(costs):.2f}x (target {TARGET_COST}x)"
    )
    return int(always < len(rows) or in_all > TARGET_COST)


if __name__ == "__main__":
    sys.exit(main())
