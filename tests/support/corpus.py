"""Load the corpus, and run programs on real TensorFlow.

In a test, use the `runner` fixture, which imports TensorFlow once for the whole session:

    short, long = runner.run(folder / "main.py")
    assert long.size == short.size

Elsewhere, `run_programs(scripts)` does the same for several scripts.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
STEP_COUNTS = (6, 12)
KINDS = ("fix", "careful", "clean", "queue")


@dataclass(frozen=True)
class Case:
    """One folder of the corpus, with the keys of its case.toml."""

    folder: Path
    kind: str
    about: str
    tensorflow: str | None = None
    """The major release that it needs, or None when it runs on both."""
    rules: list[str] = field(default_factory=list)
    """The rule of each finding, sorted."""

    def __post_init__(self):
        if self.kind not in KINDS or self.tensorflow not in (None, "1", "2"):
            raise ValueError(f"{self.folder / 'case.toml'}: unknown kind or tensorflow")

    @property
    def name(self):
        return self.folder.name

    @property
    def patch(self):
        """Where the output of `fix --diff` is kept. It exists only if `fix` changes something."""
        return self.folder / "expected.patch"

    def copy(self, parent):
        """Copy the program alone into a new folder under `parent`, and return that folder."""
        ignore = shutil.ignore_patterns("case.toml", self.patch.name, "__pycache__")
        return shutil.copytree(self.folder, parent / self.name, ignore=ignore)

    def copy_patched(self, parent):
        """Like `copy`, with the expected patch applied by git."""
        folder = self.copy(parent)
        if self.patch.exists():
            subprocess.run(
                ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", self.patch],
                cwd=folder,
                # Inside a repository, git would take the paths from its root and skip them.
                env={**os.environ, "GIT_CEILING_DIRECTORIES": str(parent.resolve())},
                check=True,
            )
        return folder


def load_cases():
    folders = sorted(path for path in CORPUS.iterdir() if path.is_dir())
    return [load_case(folder.name) for folder in folders]


def load_case(name):
    folder = CORPUS / name
    return Case(folder, **tomllib.loads((folder / "case.toml").read_text("utf-8")))


def read_tree(folder):
    """The bytes of each file under a folder, by relative path."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@dataclass(frozen=True)
class Run:
    """What one program did, started in an empty folder with STEPS set."""

    steps: int
    error: str | None
    stdout: str = ""
    files: dict = field(default_factory=dict)
    """A digest of each file that it wrote; for a folder's event files, their summaries."""
    graphs: int = 0
    """How many graphs it made, traces included."""
    ops: int = 0
    seconds: float = 0.0
    """Processor time."""

    @property
    def size(self):
        return self.graphs + self.ops


class Runner:
    """A process that has imported TensorFlow, and forks for each run. POSIX only."""

    def __init__(self, python=None):
        self.python = python or os.environ.get("TFHOIST_TEST_PYTHON") or sys.executable
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._server = subprocess.Popen(
            [self.python, Path(__file__).with_name("fork_server.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8"},
            text=True,
        )
        self.version = self._answer()["version"]
        self.major = self.version.partition(".")[0]

    def run(self, script, step_counts=STEP_COUNTS):
        """One Run for each step count."""
        runs = []
        for steps in step_counts:
            request = {"script": str(Path(script).resolve()), "steps": steps}
            print(json.dumps(request), file=self._server.stdin, flush=True)
            runs.append(Run(steps, **self._answer()))
        return runs

    def close(self):
        self._server.communicate()
        self._log.close()

    def _answer(self):
        line = self._server.stdout.readline()
        if not line:
            self._log.seek(0)
            log = self._log.read().decode(errors="replace")
            self.close()
            raise RuntimeError(f"{self.python} cannot run TensorFlow programs:\n{log[-2000:]}")
        return json.loads(line)


def run_programs(scripts, step_counts=STEP_COUNTS, python=None):
    """For each script, one Run for each step count, all under one import of TensorFlow."""
    runner = Runner(python)
    try:
        return [runner.run(script, step_counts) for script in scripts]
    finally:
        runner.close()
