"""The TensorFlow release that an interpreter has, read from package metadata. Nothing is run.

/envs/old/bin/python train.py
  -> /envs/old/lib/python3.7/site-packages/tensorflow_gpu-1.15.5.dist-info
  -> InstalledRelease("1.15.5", "the interpreter /envs/old/bin/python")
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tfhoist.errors import TfhoistError

_BUILDS = "cpu|gpu|macos|intel|aarch64|rocm|cpu-aws|directml|tpu|base|mkl"
_TENSORFLOW = re.compile(rf"((nvidia|intel)-)?(tensorflow|tf-nightly)(-({_BUILDS}|avx512))?")
_PYTHON = re.compile(r"python[\d.]*[mtw]?(\.exe)?", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"(?!PATH=)\w+=.*", re.DOTALL)
# After any other word, such as `conda run` or `docker run`, `python` may mean another one.
_WRAPPERS = ("env", "exec", "nice", "nohup", "time", "xvfb-run")


class InstalledRelease(NamedTuple):
    version: str
    """Numbers alone, such as "1.15.5"."""
    source: str
    """A phrase such as "the interpreter /envs/tf115/bin/python"."""


def find_python(given: str) -> Path:
    """`given` is an interpreter, its name on the PATH, or the folder of its environment."""
    path = Path(os.path.expanduser(given))
    inside = [str(path / name) for name in ("bin/python", "Scripts/python.exe", "python.exe")]
    python = next(filter(None, map(shutil.which, [str(path), *inside])), None)
    if python is None:
        raise TfhoistError(f"--python: there is no interpreter at {given}")
    return Path(os.path.abspath(python))


def release_of_python(python: Path) -> InstalledRelease:
    if release := _release(python):
        return release
    raise TfhoistError(
        f"--python: no TensorFlow is installed for {python}. Name the interpreter inside the "
        "environment (not a launcher such as pyenv's), or give the release with --target-tf"
    )


def release_of_command(command: str, folders: Sequence[Path]) -> InstalledRelease | None:
    """None if the command does not show its interpreter. It may start in any of `folders`."""
    python = _interpreter(command, folders)
    return _release(python) if python else None


def _interpreter(command: str, folders: Sequence[Path], is_shebang: bool = False) -> Path | None:
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    if words[:1] == ["cd"] and words[2:3] == ["&&"]:
        folders = [folder / os.path.expanduser(words[1]) for folder in folders]
        words = words[3:]
    programs = (w for w in words if not _ASSIGNMENT.fullmatch(w) and Path(w).name not in _WRAPPERS)
    name = os.path.expanduser(os.path.expandvars(next(programs, "")))
    places = [str(folder / name) for folder in folders] if os.path.dirname(name) else [name]
    program = next(filter(None, map(shutil.which, places)), None)
    if program is None:
        return None
    if _PYTHON.fullmatch(os.path.basename(program)):
        return Path(os.path.abspath(program))
    with suppress(OSError), open(program, "rb") as script:
        first_line = os.fsdecode(script.readline(1000))
        if first_line.startswith("#!") and not is_shebang:
            return _interpreter(first_line[2:], folders, is_shebang=True)
    return None


def _release(python: Path) -> InstalledRelease | None:
    folders = list(_import_path(python))
    for read in (_tensorflow_in, _keras_in):
        if version := next(filter(None, map(read, folders)), None):
            return InstalledRelease(version, f"the interpreter {python}")
    return None


def _tensorflow_in(folder: Path) -> str | None:
    found = (version for name, version in _distributions(folder) if _TENSORFLOW.fullmatch(name))
    return next(found, None)


def _keras_in(folder: Path) -> str | None:
    """For a TensorFlow with no metadata: Keras 2.6 to 2.15 and tf-keras share its numbers."""
    for name, version in _distributions(folder):
        if name == "tf-keras" or (name == "keras" and re.match(r"2\.([6-9]|1[0-5])\b", version)):
            return ".".join(version.split(".")[:2])
    return None


def _distributions(folder: Path) -> Iterator[tuple[str, str]]:
    """Names and versions, the latest install first: it overwrote the files of the others."""
    from importlib.metadata import Distribution

    records = [*folder.glob("*.dist-info"), *folder.glob("*.egg-info")]
    wanted = [r for r in records if re.search("(?i)tensorflow|tf.nightly|keras", r.name)]
    for record in sorted(wanted, key=lambda record: -record.lstat().st_mtime):
        fields = Distribution.at(record).metadata
        if not fields or "Name" not in fields or "Version" not in fields:
            continue
        if numbers := re.match(r"\d+(\.\d+){1,2}", fields["Version"]):
            yield re.sub(r"[-_.]+", "-", fields["Name"]).lower(), numbers[0]


def _import_path(python: Path) -> Iterator[Path]:
    """The folders that the interpreter imports packages from, in its own order."""
    yield from map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    for folder in _site_folders(python):
        yield folder
        for listing in sorted(folder.glob("*.pth")):
            lines = _text(listing).splitlines()
            yield from (folder / line for line in lines if line and os.path.isdir(folder / line))


def _site_folders(python: Path) -> list[Path]:
    # A virtual environment's interpreter is a link, so its own folder has to be found first.
    while python.is_symlink() and not (python.parent.parent / "pyvenv.cfg").is_file():
        python = python.parent.resolve() / python.readlink()
    prefix = _prefix(python)
    config = dict(re.findall(r"(?m)^([\w-]+) *= *(.*?)\s*$", _text(prefix / "pyvenv.cfg")))
    told = config.get("version") or config.get("version_info") or python.resolve().name
    numbers = re.search(r"\d\.\d+", told)
    library = f"python{numbers[0]}" if numbers else "python*"
    own = _sites_below(prefix, library)
    users = _sites_below(Path(os.path.expanduser("~/.local")), library) if numbers else []
    if not config:
        return [*users, *own]
    if config.get("include-system-site-packages", "").lower() == "true" and "home" in config:
        return [*own, *users, *_sites_below(_prefix(Path(config["home"], "python")), library)]
    return own


def _prefix(python: Path) -> Path:
    return python.parent.parent if python.parent.name in ("bin", "Scripts") else python.parent


def _sites_below(prefix: Path, library: str) -> list[Path]:
    patterns = (f"local/lib*/{library}/*-packages", f"lib*/{library}/*-packages")
    debian = f"lib/{library.partition('.')[0]}/dist-packages"
    return [f for each in (*patterns, debian, "Lib/site-packages") for f in prefix.glob(each)]


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""
