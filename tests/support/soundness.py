"""Fix a generated program, run both versions, and say what happened."""

import traceback
from dataclasses import dataclass
from itertools import zip_longest

from support.corpus import read_tree

import tfhoist

STEP_COUNTS = (4, 8)


@dataclass(frozen=True)
class Trial:
    leaked: bool = False
    changed: bool = False
    stopped_growing: bool = False
    failure: str | None = None


def fix_folder(folder):
    if errors := tfhoist.fix([folder]).errors:
        raise RuntimeError(errors)


def try_program(files, folder, runner, fix=fix_folder, step_counts=STEP_COUNTS):
    """Write the program to `folder`/before, and its fixed version to `folder`/after."""
    before, after = folder / "before", folder / "after"
    for version in (before, after):
        version.mkdir(parents=True)
        for name, text in files.items():
            (version / name).write_text(text, "utf-8")

    old = runner.run(before / "main.py", step_counts)
    if error := old[0].error or old[-1].error:
        return Trial(failure=f"the generated program fails:\n{error}")
    leaked = grows(old)
    try:
        fix(after)
    except Exception:
        return Trial(leaked, failure=f"fix fails:\n{traceback.format_exc()}")
    if read_tree(after) == read_tree(before):
        return Trial(leaked)

    new = runner.run(after / "main.py", step_counts)
    failure = next(filter(None, map(difference, old, new)), None)
    return Trial(leaked, True, leaked and not failure and not grows(new), failure)


def grows(runs):
    return runs[-1].size > runs[0].size


def difference(old, new):
    """How a run of the fixed program differs from that of the original, if it does."""
    if new.error:
        return f"the fixed program fails with STEPS={new.steps}:\n{new.error}"
    lines = zip_longest(old.stdout.split("\n"), new.stdout.split("\n"))
    for number, (expected, actual) in enumerate(lines, 1):
        if expected != actual:
            return f"with STEPS={new.steps}, line {number} was {expected!r} and is {actual!r}"
    if old.files != new.files:
        return f"with STEPS={new.steps}, the written files differ"
    return None
