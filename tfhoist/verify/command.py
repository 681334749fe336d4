"""The user's command: which it is, where it runs, and how it reads inside the copy."""

from __future__ import annotations

import importlib.util
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tfhoist.errors import TfhoistError

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?~\n]|^\s*\w+=")
_SETS_PATH = re.compile(r"^\s*(env\s+)?(\w+=\S*\s+)*PYTHONPATH=")
_MAIN_GUARD = re.compile(rb"""(?m)^if\s*\(?\s*__name__\s*==\s*["']__main__""")
_RUNS_AT_TOP = re.compile(rb"(?m)^(for|while|with)\b")
_NOT_A_PROGRAM = re.compile(r"(setup|conftest|__init__|test_.*|.*_test)\.py")
_USUAL_NAMES = ("main.py", "train.py", "run.py")


def words(command: str) -> list[str]:
    try:
        found = shlex.split(command)
    except ValueError as error:
        raise TfhoistError(f"--run is not a command: {str(error).lower()}") from None
    if not found:
        raise TfhoistError('--run is empty: give a command such as "python train.py"')
    return found


def entry_script(files: Sequence[Path], folder: Path) -> Path | None:
    """The one evident program among these files, or None if none is a program."""
    scripts = [file for file in files if _is_program(file)]
    usual = [file for file in scripts if file.name in _USUAL_NAMES]
    if len(scripts) > 1 and len(usual) != 1:
        names = ", ".join(os.path.relpath(script, folder) for script in scripts[:4])
        raise TfhoistError(
            f"several scripts could be the program ({names}): "
            'say what to run, as in --run "python train.py"'
        )
    return next(iter(usual or scripts), None)


def command_for(script: Path, folder: Path) -> str:
    has_tensorflow = importlib.util.find_spec("tensorflow") is not None
    python = None if has_tensorflow else shutil.which("python") or shutil.which("python3")
    name = os.path.relpath(script, folder)
    return shlex.join([python or sys.executable, f"./{name}" if name[0] == "-" else name])


def _is_program(file: Path) -> bool:
    if _NOT_A_PROGRAM.fullmatch(file.name):
        return False
    try:
        code = file.read_bytes()
    except OSError:
        return False
    is_script = _MAIN_GUARD.search(code) or _RUNS_AT_TOP.search(code)
    return file.suffix == ".ipynb" or file.name in _USUAL_NAMES or bool(is_script)


def working_folder(command: str, folders: Iterable[Path]) -> Path:
    """The first of these folders that holds the script or the module that the command names."""
    candidates = list(folders)
    given = words(command)
    names = [word for word in given if word.endswith((".py", ".ipynb", ".sh"))]
    names = [name for name in names if not os.path.isabs(name)]
    if "-m" in given[:-1]:
        module = given[given.index("-m") + 1].replace(".", "/")
        names += [module, f"{module}.py"]
    holds = (f for f in candidates if any(os.path.exists(f / name) for name in names))
    return next(holds, candidates[0])


def arguments(command: str, moves: Mapping[Path, Path], folder: Path, path: str) -> list[str]:
    """What to execute in `folder`. Each absolute path into a user's tree leads into the copy."""
    # The probe loads from the first folder on the path, which has to stay there.
    command = _SETS_PATH.sub(r'\g<0>"${PYTHONPATH%%:*}":', command)
    if _SHELL_SYNTAX.search(command):
        return ["/bin/sh", "-c", moved(command, moves)]
    program, *rest = (moved(word, moves) for word in words(command))
    if program.endswith((".py", ".ipynb")) and not os.access(folder / program, os.X_OK):
        return [*words(command_for(folder / program, folder)), *rest]
    if os.sep in program and not os.path.exists(folder / program):
        # An environment such as .venv/bin/python may be named from where the user stands.
        program = os.path.abspath(program)
    if not shutil.which(str(folder / program) if os.sep in program else program, path=path):
        raise TfhoistError(f"cannot run {words(command)[0]}: no such program")
    return [program, *rest]


def moved(text: str, moves: Mapping[Path, Path]) -> str:
    images = {str(real): str(image) for real, image in moves.items()}
    roots = "|".join(map(re.escape, sorted(images, key=len, reverse=True)))
    return re.sub(rf"(?<![\w./-])({roots})(?![^/\s\"':;])", lambda root: images[root[1]], text)
