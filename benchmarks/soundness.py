"""Fix generated training programs, and check on real TensorFlow that they print the same values.

    python benchmarks/soundness.py --programs 5000 --seed 1

Each failing program is saved with its fixed version and the difference. Exits with 1 if any failed.
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.corpus import Runner
from support.generator import generate
from support.soundness import STEP_COUNTS, try_program

PROGRESS_EVERY = 100


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--programs", type=int, default=200, help="how many (default: 200)")
    parser.add_argument("--seed", type=int, default=0, help="decides the programs (default: 0)")
    parser.add_argument(
        "--python", help="runs them (default: TFHOIST_TEST_PYTHON, else this interpreter)"
    )
    parser.add_argument(
        "--failures",
        type=Path,
        default=Path("build/soundness"),
        help="where failing programs are saved (default: build/soundness)",
    )
    parser.add_argument(
        "--values-only", action="store_true", help="twice as fast, but does not measure growth"
    )
    arguments = parser.parse_args()
    if arguments.programs < 1:
        parser.error("--programs must be at least 1")
    return arguments


def try_and_keep_failure(files, runner, destination, step_counts):
    with tempfile.TemporaryDirectory() as scratch:
        trial = try_program(files, Path(scratch), runner, step_counts=step_counts)
        if trial.failure:
            shutil.copytree(scratch, destination, dirs_exist_ok=True)
            (destination / "failure.txt").write_text(trial.failure + "\n", "utf-8")
            print(f"{destination}: {trial.failure.splitlines()[0]}", flush=True)
    return trial


def tally(trials, with_growth):
    growth = {
        "leaked": sum(trial.leaked for trial in trials),
        "stopped growing": sum(trial.stopped_growing for trial in trials),
    }
    return {
        "programs": len(trials),
        "changed by fix": sum(trial.changed for trial in trials),
        **(growth if with_growth else {}),
        "failed": sum(trial.failure is not None for trial in trials),
    }


def main():
    arguments = parse_arguments()
    trials = []
    step_counts = (6,) if arguments.values_only else STEP_COUNTS
    with closing(Runner(arguments.python)) as runner:
        print(f"TensorFlow {runner.version}, seed {arguments.seed}", flush=True)
        for number, files in enumerate(generate(arguments.programs, arguments.seed), 1):
            destination = arguments.failures / f"seed{arguments.seed}-{number}"
            trials.append(try_and_keep_failure(files, runner, destination, step_counts))
            if number % PROGRESS_EVERY == 0:
                counts = (
                    f"{count} {label}"
                    for label, count in tally(trials, len(step_counts) > 1).items()
                )
                print(", ".join(counts), file=sys.stderr)
    for label, count in tally(trials, len(step_counts) > 1).items():
        print(f"{label:<16}{count:>6}")
    return 1 if any(trial.failure for trial in trials) else 0


if __name__ == "__main__":
    sys.exit(main())
