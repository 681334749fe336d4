"""One temporary folder, in which the versions run in turn, each at the same path."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil

from tfhoist.errors import TfhoistError
from tfhoist.sources import Source, notebook_script
from tfhoist.verify import command
from tfhoist.verify.changes import Edited, Watch
from tfhoist.verify.files import written_files
from tfhoist.verify.options import RunOptions
from tfhoist.verify.probe.mirror import Mirror
from tfhoist.verify.process import Limits, run_command, unwinding_on_signals
from tfhoist.verify.record import Record, StepCounter, read_record
from tfhoist.verify.tree import Version, lay_out, own_files

MOST_STEPS = 50_000
_SHARE_OF_FREE_MEMORY = 0.8
_SHARE_OF_TIME_FOR_WAITING = 0.75
_TIMES_THE_STEPS_FOR_PATIENCE = 100
_SHARE_OF_TIME_FOR_PATIENCE = 0.1
_PYTHONS = ("python", "python2", "python3")
_SHIM = '#!/bin/sh\nPYTHONPATH={boot}${{PYTHONPATH:+:$PYTHONPATH}} exec {python} "$@"\n'
_SITECUSTOMIZE = """\
import os
import sys

sys.path.insert(0, {boot!r})
import _tfhoist_probe.start

# The interpreter's own sitecustomize still has to run.
_path, _this = sys.path[1:], sys.modules.pop("sitecustomize")
sys.path[:] = [p for p in _path if os.path.abspath(p) not in {homes!r}]
try:
    import sitecustomize
except ImportError:
    pass
finally:
    sys.path[:] = _path + [p for p in sys.path if p not in _path]
    sys.modules["sitecustomize"] = _this
"""


@dataclass(frozen=True)
class ProbeMode:
    """What the probe changes in both versions, beyond pinning seeds."""

    grappler: bool = True
    shuffle: bool = True
    """Whether `Dataset.shuffle` shuffles."""
    seeded_order: bool = True
    """Whether an input producer with a seed of its own shuffles. A port may keep that order."""
    one_reader: bool = False
    streams: tuple[str, ...] = ()
    """The kinds of random op whose draws are seeded by their turn."""


@dataclass(frozen=True)
class Invocation:
    """What to run, and where."""

    root: Path
    folder: Path
    """The working folder, within the root."""
    command: str
    other_root: Path | None = None
    """Where the second version is kept, if in a tree of its own."""


class Sandbox:
    def __init__(self, scratch: Path, program: Invocation, options: RunOptions) -> None:
        self.program, self.options = program, options
        self._scratch = scratch
        self._live = scratch / "live"
        self._boot = scratch / "boot"
        self._mirror = Mirror(str(self._live / "fs"))
        self._top = Path(self._mirror.image(str(program.root)))
        self._folder = self._top / program.folder
        self._moves = {root: self._top for root in (program.root, program.other_root) if root}
        self._epoch = int(time.time())
        self._runs = 0
        given = options.environment
        self._inherited = dict(os.environ if given is None else given)
        self._install_probe()

    def run(
        self,
        name: str,
        version: Version,
        mode: ProbeMode,
        watches: Sequence[Watch] = (),
        like: Record | None = None,
        edits: Sequence[Edited] = (),
        followed: Collection[tuple[str, int]] = (),
        is_patient: bool = True,
    ) -> Record:
        """Run until `watches` have been passed or, with `like`, as far as that run went.

        Then go on, briefly, while what the `followed` lines read may yet change.
        """
        self._runs += 1
        records = self._live / "records"
        records.mkdir(parents=True)
        (self._live / "tmp").mkdir()
        self._lay_out(version)
        files = dict(own_files(Path(self._mirror.base)))
        plan = self._plan(mode, watches, like, edits)
        plan |= self._patience(followed, like, is_patient)
        (self._live / "plan.json").write_text(json.dumps(plan))
        counter = StepCounter(records)

        def tick() -> None:
            if self.options.progress:
                total = len(like.steps) if like else self.options.steps
                self.options.progress(name, counter.count(), total)

        path = self._inherited.get("PATH", os.defpath)
        arguments = command.arguments(self.program.command, self._moves, self._folder, path)
        limits = Limits(
            self._seconds(like),
            self._memory(),
            self.options.devices,
            self._scratch,
            self._live,
            records / "halt",
        )
        ended = run_command(arguments, self._folder, self._environment(), limits, tick)
        kept = records.rename(self._scratch / f"records-{self._runs}")
        record = read_record(kept, replace(ended, output=self._as_real(ended.output)))
        record.files = written_files(self._mirror, self._top, files, record)
        record.printed = [p._replace(text=self._as_real(p.text)) for p in record.printed]
        remove_tree(self._live)
        return record

    def _as_real(self, text: str) -> str:
        return text.replace(self._mirror.base, "")

    def _lay_out(self, version: Version) -> None:
        lay_out(version, self._mirror, self.program.root)
        for word in command.words(command.moved(self.program.command, self._moves)):
            notebook = self._folder / word
            if word.endswith(".ipynb") and notebook.is_file():
                script = notebook_script(Source(notebook, notebook.read_bytes()))
                Path(self._mirror.own(str(notebook), keep=False)).write_text(script, "utf-8")
        for folder in {self._top, self._folder}:
            # For a wrapper script that sets PYTHONPATH to its own folder.
            if folder.is_dir() and not os.path.lexists(folder / "sitecustomize.py"):
                own = self._mirror.own(str(folder / "sitecustomize.py"))
                shutil.copyfile(self._boot / "sitecustomize.py", own)
        if not self._folder.is_dir():
            raise TfhoistError(f"{version.root / self.program.folder}: no such folder")

    def _install_probe(self) -> None:
        probe = Path(__file__).with_name("probe")
        shutil.copytree(probe, self._boot / "_tfhoist_probe")
        homes = [str(self._boot), str(self._top), str(self._folder)]
        code = _SITECUSTOMIZE.format(boot=str(self._boot), homes=homes)
        (self._boot / "sitecustomize.py").write_text(f"# coding: utf-8\n{code}", "utf-8")
        # For a wrapper script that sets PYTHONPATH anew, and then calls `python`.
        (self._boot / "bin").mkdir()
        for name in _PYTHONS:
            if python := shutil.which(name, path=self._inherited.get("PATH")):
                boot, python = shlex.quote(str(self._boot)), shlex.quote(os.path.abspath(python))
                shim = self._boot / "bin" / name
                shim.write_text(_SHIM.format(boot=boot, python=python))
                shim.chmod(0o755)

    def _plan(
        self,
        mode: ProbeMode,
        watches: Sequence[Watch],
        like: Record | None,
        edits: Sequence[Edited],
    ) -> dict[str, object]:
        steps = most = self.options.steps
        if like:
            # After a run that ended by itself, so must this one; but it may not run for ever.
            steps = most = len(like.steps) if like.was_stopped else 4 * len(like.steps) + steps
        elif self.options.wait:
            most = max(steps, MOST_STEPS)
        return {
            **asdict(mode),
            "steps": steps,
            "most_steps": most,
            "heap_at": self.options.steps,
            "wait_until": time.time() + _SHARE_OF_TIME_FOR_WAITING * self.options.timeout,
            "places": [watch.for_probe() for watch in watches],
            "watched_steps": sum(step.is_watched for step in like.steps) if like else 0,
            "originals": [str(root / edit.path) for root in self._moves for edit in edits],
            "paired": [(str(edit.path), name) for edit in edits for name in edit.paired],
            "has_queues": bool(like and like.has_queues),
            "devices": self.options.devices,
            "epoch": self._epoch,
            "records": str(self._live / "records"),
            "scratch": str(self._scratch),
            "mirror": self._mirror.base,
            "root": str(self._top),
            "real_roots": sorted(map(str, self._moves), key=len, reverse=True),
        }

    def _patience(
        self, followed: Collection[tuple[str, int]], like: Record | None, is_patient: bool
    ) -> dict[str, object]:
        is_patient = is_patient and self.options.wait and (like is None or bool(followed))
        steps = _TIMES_THE_STEPS_FOR_PATIENCE * self.options.steps
        return {
            "changed_lines": sorted(followed),
            "leads": like is None,
            "patient_steps": steps if is_patient else 0,
            "patient_seconds": _SHARE_OF_TIME_FOR_PATIENCE * self.options.timeout,
        }

    def _seconds(self, like: Record | None) -> float:
        """A later run must reach the step that the first chose, which may have used its time."""
        return self.options.timeout * (1.5 if like else 1)

    def _memory(self) -> int:
        if self.options.max_memory:
            return self.options.max_memory << 20
        return int(psutil.virtual_memory().available * _SHARE_OF_FREE_MEMORY)

    def _environment(self) -> dict[str, str]:
        given = self._inherited
        python_path = command.moved(given.get("PYTHONPATH", ""), self._moves)
        environment = {
            "TF_CPP_MIN_LOG_LEVEL": "2",
            "MPLBACKEND": "Agg",
            **given,
            "PATH": os.pathsep.join([str(self._boot / "bin"), given.get("PATH", os.defpath)]),
            "PWD": str(self._folder),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": given.get("PYTHONHASHSEED", "0").replace("random", "0"),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self._boot), python_path])),
            "PYTHONUNBUFFERED": "1",
            "TFHOIST_PLAN": str(self._live / "plan.json"),
            "TMPDIR": str(self._live / "tmp"),
        }
        return (
            environment if self.options.devices else {**environment, "CUDA_VISIBLE_DEVICES": "-1"}
        )


@contextmanager
def sandbox(program: Invocation, options: RunOptions) -> Iterator[Sandbox]:
    if os.name != "posix":
        raise TfhoistError("running a program needs Linux or macOS; on Windows, use WSL")
    with unwinding_on_signals():
        scratch = Path(tempfile.mkdtemp(prefix="tfhoist-")).resolve()
        try:
            yield Sandbox(scratch, program, options)
        except OSError as error:
            raise TfhoistError(f"cannot make a copy to run in: {error}") from None
        finally:
            remove_tree(scratch)


def remove_tree(folder: Path) -> None:
    """Links are removed and never followed. The program may have made folders read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
