"""How fast is tfhoist, beside a bare parse and its peers, and how fast is what it writes?

    python benchmarks/speed.py [--skip-slow-peers] [--python PYTHON] [--write-docs] [PART...]

Each part has its own section in docs/benchmarks.md. The exit status is 1 if a target is missed.
"""

import argparse
import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import packages
import psutil
import scaling
from figures import TFHOIST, machine, outcome, publish, table

import tfhoist

STEPS = Path(__file__).with_name("steps")
BARE_PARSE = """
import ast, pathlib
for path in pathlib.Path().rglob("*.py"):
    try:
        ast.parse(path.read_bytes())
    except SyntaxError:
        pass
"""
PARSE = [sys.executable, "-W", "ignore", "-c", BARE_PARSE]
EMPTY_APP = [sys.executable, "-c", "import typer; typer.run(lambda: None)"]
CHECK = [*TFHOIST, "check", "--exit-zero", "."]


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float
    mebibytes: float
    """The peak of the whole process tree's resident memory, sampled five times a second."""


def sample_memory(process, finished, samples):
    while not finished.wait(0.2):
        with suppress(psutil.Error):
            tree = [process, *process.children(recursive=True)]
            samples.append(sum(member.memory_info().rss for member in tree))


def timed(arguments, folder):
    samples, finished = [0], Event()
    with tempfile.TemporaryFile() as log:
        before, started = os.times(), time.perf_counter()
        process = psutil.Popen(arguments, cwd=folder, stdout=log, stderr=log)
        Thread(target=sample_memory, args=(process, finished, samples), daemon=True).start()
        # psutil's own wait polls, which would blur a short run.
        process.communicate()
        seconds, after = time.perf_counter() - started, os.times()
        finished.set()
        if process.returncode:
            log.seek(0)
            end = log.read()[-2000:].decode(errors="replace")
            sys.exit(f"error: {arguments[0]} ended with status {process.returncode}:\n{end}")
    used = sum(after[2:4]) - sum(before[2:4])
    return Timing(seconds, used, max(samples) / 2**20)


def median_timings(commands, folder, rounds):
    """The commands take turns, so that a busy moment slows them alike."""
    runs = zip(*([timed(c, folder) for c in commands] for _ in range(rounds)), strict=True)
    return [sorted(timings, key=lambda t: t.seconds)[rounds // 2] for timings in runs]


def timing_table(timings):
    bare = timings["bare `ast.parse`"].seconds
    header = ["", "Seconds", "Times the parse", "Processor seconds", "Peak MiB"]
    rows = [
        (name, f"{t.seconds:.1f}", f"{t.seconds / bare:.1f}", f"{t.processor_seconds:.1f}")
        for name, t in timings.items()
    ]
    peaks = (f"{t.mebibytes:.0f}" if t.mebibytes else "" for t in timings.values())
    return table(header, [(*row, peak) for row, peak in zip(rows, peaks, strict=True)])


def target(name, figure, limit, digits=2):
    return name, f"{figure:.{digits}f}", f"at most {limit}", figure <= limit


def measure_packages(options, folder):
    files = packages.unpack(options.cache, folder)
    commands = {
        "bare `ast.parse`": PARSE,
        "`tfhoist check`": CHECK,
        "`tfhoist check --jobs 1`": [*CHECK, "--jobs", "1"],
        "`tfhoist fix --diff`": [*TFHOIST, "fix", "--diff", "--exit-zero", "."],
    }
    timings = median_timings(commands.values(), folder, options.rounds)
    parse, check, _, fix = timings
    about = f"Input: {packages.describe(files)}. Median of {options.rounds}."
    return [about, timing_table(dict(zip(commands, timings, strict=True)))], [
        target("`check`, in times the parse", check.seconds / parse.seconds, 4),
        target("`fix --diff`, in times `check`", fix.seconds / check.seconds, 1.5),
        target("Peak MiB of either", max(check.mebibytes, fix.mebibytes), 1024, digits=0),
    ]


def measure_peers(options, scratch):
    folder = scratch / "packages"
    files = [str(path.relative_to(folder)) for path in packages.unpack(options.cache, folder)]
    upgrade = ["--intree", ".", "--outtree", scratch / "out", "--reportfile", scratch / "report"]
    # pyupgrade comes last, because it rewrites the files.
    peers = {
        "ruff": ["check", "--isolated", "--no-cache", "--exit-zero", "."],
        "tf_upgrade_v2": upgrade,
        "perflint": ["--exit-zero", *files],
        "pyupgrade": ["--exit-zero-even-if-changed", *files],
    }
    # On Python 3.11, tf_upgrade_v2 crashes on these files, so take the one beside --python.
    homes = [str(Path(python).parent) for python in (options.python, sys.executable)]
    search_path = os.pathsep.join([*homes, os.environ["PATH"]])
    programs = {name: shutil.which(name, path=search_path) for name in peers}
    if missing := [name for name, program in programs.items() if program is None]:
        sys.exit(f"error: {', '.join(missing)} not found; install the `benchmarks` extra")
    timings = {"bare `ast.parse`": timed(PARSE, folder), "`tfhoist check`": timed(CHECK, folder)}
    for name, arguments in peers.items():
        print(f"Running {name}", file=sys.stderr)
        timings[name] = timed([programs[name], *arguments], folder)
    fastest = min(timings[name].seconds for name in peers if name != "ruff")
    ratio = timings["`tfhoist check`"].seconds / fastest
    return [timing_table(timings)], [target("`check`, in times the fastest Python peer", ratio, 1)]


def measure_start(options, folder):
    shutil.copy(STEPS / "invariant_op.py", folder)
    empty, check = median_timings([EMPTY_APP, CHECK], folder, 21)
    listing = [sys.executable, "-X", "importtime", *CHECK[1:]]
    log = subprocess.run(listing, cwd=folder, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    heavy = imported & {"libcst", "tensorflow"}
    about = (
        f"`check` on one small file with one finding takes {check.seconds * 1000:.0f} ms, and an "
        f"empty typer app {empty.seconds * 1000:.0f} ms. Median of 21."
    )
    return [about], [
        target("`check`, in times the empty app", check.seconds / empty.seconds, 1.5),
        ("Imports of libcst or TensorFlow", ", ".join(sorted(heavy)) or "none", "none", not heavy),
    ]


def time_check(project, folder):
    """The best of three runs inside this process, so that start-up hides nothing."""
    folder.mkdir()
    for name, text in project.items():
        (folder / name).write_text(text)
    seconds = []
    for _ in range(3):
        started = time.process_time()
        result = tfhoist.check([folder])
        seconds.append(time.process_time() - started)
    if result.errors:
        sys.exit(f"error: {result.errors[0]}")
    return min(seconds), len(result.findings)


def measure_scaling(options, scratch):
    rows, targets = [], []
    for name, make, size in scaling.SHAPES:
        (small, few), (large, many) = (
            time_check(make(n), scratch / f"{make.__name__}{n}") for n in (size, 10 * size)
        )
        seconds = f"{small:.3f} and {large:.3f}"
        rows.append((f"{size} and {10 * size} {name}", seconds, f"{few} and {many}"))
        targets.append(target(f"Ten times the {name}, in times the time", large / small, 12, 1))
    return [table(["", "Processor seconds", "Findings"], rows)], targets


def measure_steps(options, scratch):
    folder = shutil.copytree(STEPS, scratch / "steps")
    names = [path.name.removesuffix("_by_hand.py") for path in sorted(folder.glob("*_by_hand.py"))]
    for name in names:
        repair = tfhoist.fix([shutil.copy(folder / f"{name}.py", folder / f"{name}_fixed.py")])
        if repair.left or not repair.changes:
            sys.exit(f"error: `fix` does not repair {STEPS / name}.py")
    arguments = [options.python, "-c", "import clock; clock.main()", *names]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: {options.python} cannot run the programs:\n{done.stderr[-2000:]}")
    report = json.loads(done.stdout)
    rows, targets = [], []
    for name in names:
        leaking, fixed, by_hand = (report[name + end] for end in ("", "_fixed", "_by_hand"))
        rows.append(
            [name, *(f"{statistics.median(s) * 1e6:.0f}" for s in (leaking, fixed, by_hand))]
        )
        ratio = statistics.median(f / h for f, h in zip(fixed, by_hand, strict=True))
        targets.append(target(f"{name}, in times the step by hand", ratio, 1.05))
    header = [f"Microseconds a step, TensorFlow {report['version']}", "Leaking", "`fix`", "By hand"]
    return [table(header, rows)], targets


PARTS = {
    "packages": measure_packages,
    "start": measure_start,
    "scaling": measure_scaling,
    "steps": measure_steps,
    "peers": measure_peers,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--skip-slow-peers", action="store_true", help="all parts but `peers`")
    parser.add_argument("--python", default=sys.executable, help="a Python 3 with TensorFlow")
    parser.add_argument("--rounds", type=int, default=3, help="for the part `packages`")
    parser.add_argument("--cache", type=Path, default=packages.CACHE, help="keeps the downloads")
    parser.add_argument("--write-docs", action="store_true", help="update docs/benchmarks.md")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"unknown part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    # pip compiles what it installs, but not an editable install.
    compileall.compile_dir(Path(tfhoist.__file__).parent, quiet=1)
    all_met = True
    for part in options.parts or PARTS:
        if part == "peers" and options.skip_slow_peers:
            continue
        heading = machine()
        with tempfile.TemporaryDirectory() as scratch:
            paragraphs, targets = PARTS[part](options, Path(scratch))
        rows = [(*row, outcome(met)) for *row, met in targets]
        summary = table(["", "Result", "Target", ""], rows)
        publish(part, [heading, *paragraphs, summary], options.write_docs)
        all_met &= all(met for *_, met in targets)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
