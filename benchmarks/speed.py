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
BARE = "bare `ast.parse`"
EDITED_PACKAGE = "tensor2tensor"
EDITED_FILES = 9


@dataclass(frozen=True)
class Command:
    arguments: list
    cores: int = os.cpu_count()
    """How many it may use."""
    keeps_cache: bool = False
    """Whether it finds the cache as the command before it left it, and not empty."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float
    cores: int
    mebibytes: float
    """The peak of the whole process tree's resident memory, sampled five times a second."""


def sample_memory(process, finished, samples):
    while not finished.wait(0.2):
        with suppress(psutil.Error):
            tree = [process, *process.children(recursive=True)]
            samples.append(sum(member.memory_info().rss for member in tree))


def timed(command, folder):
    arguments = command.arguments
    if not command.keeps_cache:
        shutil.rmtree(os.environ["TFHOIST_CACHE_DIR"], ignore_errors=True)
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
    return Timing(seconds, used, command.cores, max(samples) / 2**20)


def median_timings(commands, folder, rounds):
    """The commands take turns, so that a busy moment slows them alike."""
    runs = zip(*([timed(c, folder) for c in commands] for _ in range(rounds)), strict=True)
    return list(map(median_of, runs))


def median_of(timings):
    return sorted(timings, key=lambda timing: timing.seconds)[len(timings) // 2]


def timing_table(timings):
    bare = timings[BARE].seconds
    header = ["", "Cores", "Seconds", "Times the parse", "Processor seconds", "Peak MiB"]
    rows = [
        (
            name,
            timing.cores,
            f"{timing.seconds:.2f}",
            f"{timing.seconds / bare:.2f}",
            f"{timing.processor_seconds:.1f}",
            f"{timing.mebibytes:.0f}" if timing.mebibytes else "",
        )
        for name, timing in timings.items()
    ]
    return table(header, rows)


def target(name, figure, limit, digits=2):
    return name, f"{figure:.{digits}f}", f"at most {limit}", figure <= limit


def measure_packages(options, folder):
    files = packages.unpack(options.cache, folder)
    commands = {
        BARE: Command(PARSE, cores=1),
        "`tfhoist check`": Command(CHECK),
        "The same, with nothing changed": Command(CHECK, cores=1, keeps_cache=True),
        "`tfhoist check --jobs 1`": Command([*CHECK, "--jobs", "1"], cores=1),
        "`tfhoist fix --diff`": Command([*TFHOIST, "fix", "--diff", "--exit-zero", "."]),
    }
    timings = median_timings(commands.values(), folder, options.rounds)
    parse, check, again, _, fix = timings
    about = f"Input: {packages.describe(files)}. Median of {options.rounds}."
    return [about, timing_table(dict(zip(commands, timings, strict=True)))], [
        target("`check`, in times the parse", check.seconds / parse.seconds, 2.5),
        target("The same, with nothing changed", again.seconds / parse.seconds, 0.3),
        target("`fix --diff`, in times `check`", fix.seconds / check.seconds, 1.5),
        target("Peak MiB of `check`", check.mebibytes, 600, digits=0),
        target("Peak MiB of `fix --diff`", fix.mebibytes, 600, digits=0),
    ]


def measure_edit(options, scratch):
    """As a commit hook runs: one file has changed since the last run, and only it is named."""
    files = packages.unpack(options.cache, scratch)
    folder = scratch / EDITED_PACKAGE
    files = sorted(path for path in files if path.is_relative_to(folder))
    stride = len(files) // EDITED_FILES
    timed(Command(CHECK), folder)
    parses, checks = [], []
    for path in files[stride // 2 :: stride][:EDITED_FILES]:
        path.write_bytes(path.read_bytes() + b"\nEDITED = True\n")
        parses.append(timed(Command(PARSE, cores=1, keeps_cache=True), folder))
        checks.append(timed(Command([*CHECK[:-1], path], cores=1, keeps_cache=True), folder))
    timings = {
        BARE: median_of(parses),
        "`tfhoist check FILE`, median": median_of(checks),
        "The slowest file": max(checks, key=lambda timing: timing.seconds),
    }
    ratio = median_of(checks).seconds / median_of(parses).seconds
    about = (
        f"Input: {EDITED_FILES} of {EDITED_PACKAGE}'s {len(files)} files, evenly spaced by name."
    )
    return [about, timing_table(timings)], [target("`check FILE`, in times the parse", ratio, 0.7)]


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
    timings = {
        BARE: timed(Command(PARSE, cores=1), folder),
        "`tfhoist check`": timed(Command(CHECK), folder),
    }
    for name, arguments in peers.items():
        print(f"Running {name}", file=sys.stderr)
        cores = os.cpu_count() if name == "ruff" else 1
        timings[name] = timed(Command([programs[name], *arguments], cores), folder)
    fastest = min(timings[name].seconds for name in peers if name != "ruff")
    ratio = timings["`tfhoist check`"].seconds / fastest
    return [timing_table(timings)], [target("`check`, in times the fastest Python peer", ratio, 1)]


def measure_start(options, folder):
    shutil.copy(STEPS / "invariant_op.py", folder)
    commands = [Command(EMPTY_APP), Command(CHECK), Command(CHECK, keeps_cache=True)]
    empty, check, again = median_timings(commands, folder, 21)
    listing = [sys.executable, "-X", "importtime", *CHECK[1:], "--no-cache"]
    log = subprocess.run(listing, cwd=folder, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    heavy = imported & {"libcst", "tensorflow"}
    about = (
        f"`check` on one small file with one finding takes {check.seconds * 1000:.0f} ms, and "
        f"{again.seconds * 1000:.0f} ms with nothing changed. An empty typer app takes "
        f"{empty.seconds * 1000:.0f} ms. Each uses one core. Median of 21."
    )
    return [about], [
        target("`check`, in times the empty app", check.seconds / empty.seconds, 1.5),
        target("The same, with nothing changed", again.seconds / empty.seconds, 1.5),
        ("Imports of libcst or TensorFlow", ", ".join(sorted(heavy)) or "none", "none", not heavy),
    ]


def time_shape(project, folder, fixes):
    """The best of three runs inside this process, so that start-up hides nothing."""
    folder.mkdir()
    for name, text in project.items():
        (folder / name).write_text(text)
    seconds = []
    for _ in range(3):
        started = time.process_time()
        if fixes:
            result = tfhoist.fix([folder], write=False, cache=False).original
        else:
            result = tfhoist.check([folder], cache=False)
        seconds.append(time.process_time() - started)
    if result.errors:
        sys.exit(f"error: {result.errors[0]}")
    return min(seconds), len(result.findings)


def measure_scaling(options, scratch):
    rows, targets = [], []
    for name, make, size, fixes in scaling.SHAPES:
        (small, few), (large, many) = (
            time_shape(make(n), scratch / f"{make.__name__}{n}", fixes) for n in (size, 10 * size)
        )
        seconds = f"{small:.3f} and {large:.3f}"
        rows.append((f"{size} and {10 * size} {name}", seconds, f"{few} and {many}"))
        targets.append(target(f"Ten times the {name}, in times the time", large / small, 12, 1))
    return [table(["", "Processor seconds, on one core", "Findings"], rows)], targets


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
    "edit": measure_edit,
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
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
            os.environ["TFHOIST_CACHE_DIR"] = os.path.join(cache, "tfhoist")
            os.environ.pop("TFHOIST_NO_CACHE", None)
            paragraphs, targets = PARTS[part](options, Path(scratch))
        rows = [(*row, outcome(met)) for *row, met in targets]
        summary = table(["", "Result", "Target", ""], rows)
        publish(part, [heading, *paragraphs, summary], options.write_docs)
        all_met &= all(met for *_, met in targets)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
