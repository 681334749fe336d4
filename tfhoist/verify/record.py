"""What the probe recorded in one run, read back as values."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tfhoist.findings import TensorType
from tfhoist.verify.process import Exit


class StackFrame(NamedTuple):
    path: str
    line: int
    function: str


Stack = tuple[StackFrame, ...]
"""The user's frames, innermost first."""


@dataclass(frozen=True, slots=True)
class RecordedValue:
    """One array that a run returned, or one Variable."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    digest: str
    store: Path
    step: int
    stack: Stack = ()
    slot: int = 0
    """Its position among the values of its run."""
    run_size: int = 1
    part: int | None = None
    """Which of a list of fetches it belongs to."""
    at: int | None = None
    """Where in `store` its bytes are, if there was room."""
    shown: str | None = None
    tag: str | None = None
    assigns: str | None = None
    trains: bool = False
    """Whether its run also ran an op for its effect alone."""
    is_eager: bool = False
    """Whether it came from a call that a `tf.function` may be put around."""
    namesakes: int = 1
    """How many eager Variables were made under its name, itself included."""

    @property
    def channel(self) -> tuple[Stack, int]:
        """Equal for the values that one fetch gives, step after step."""
        return self.stack, self.slot


@dataclass(frozen=True)
class StepSample:
    seconds: float
    rss: int
    built: dict[Stack, int]
    traced: dict[Stack, int]
    graphs: int | None
    heap: int | None
    is_whole: bool
    is_watched: bool


class TrainCall(NamedTuple):
    stack: Stack
    graphs: int
    rss: int


@dataclass
class Record:
    exit: Exit
    has_probe: bool = False
    tensorflow: str | None = None
    was_stopped: bool = False
    refusal: str | None = None
    loaded_original: str | None = None
    runs: int = 0
    values: list[RecordedValue] = field(default_factory=list)
    variables: list[dict[str, RecordedValue]] = field(default_factory=list)
    """For each session, in the order of their first runs."""
    text: str = ""
    notes: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    steps: list[StepSample] = field(default_factory=list)
    train_calls: list[TrainCall] = field(default_factory=list)
    constants: dict[Stack, list[str]] = field(default_factory=lambda: defaultdict(list))
    operands: dict[int, list[frozenset[TensorType]]] = field(default_factory=dict)
    """For each marked operand, the constants that were made of each of its values."""
    passes: Counter[int] = field(default_factory=Counter)
    wanted: dict[int, int] = field(default_factory=dict)
    awaited: set[int] = field(default_factory=set)
    rebuilt_streams: set[str] = field(default_factory=set)
    has_queues: bool = False
    has_joined_readers: bool = False
    has_shuffled: bool = False
    has_seeded_order: bool = False
    shuffles: list[dict[str, Any]] = field(default_factory=list)
    """Those that were turned off."""
    pipelines_in_a_run: int = 0


def read_record(folder: Path, ended: Exit) -> Record:
    """The processes of a command are taken one after another, as they started."""
    record = Record(ended)
    for journal in sorted(folder.glob("*.jsonl")):
        _Reader(record, journal).read()
    return record


class _Reader:
    def __init__(self, record: Record, journal: Path) -> None:
        self._record, self._journal = record, journal
        self._store = journal.with_suffix(".arrays")
        self._sites: dict[int, Stack] = {}
        self._text: list[str] = []
        self._variables: dict[int, dict[str, RecordedValue]] = {}

    def read(self) -> None:
        for entry in self._entries():
            self._take(entry.pop("kind"), entry)
        self._record.text += "".join(self._text)
        self._record.variables += [self._variables[key] for key in sorted(self._variables)]

    def _entries(self) -> Iterator[dict[str, Any]]:
        with self._journal.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):  # A killed process may leave half a line.
                    yield json.loads(line)

    def _take(self, kind: str, entry: dict[str, Any]) -> None:
        record = self._record
        match kind:
            case "start":
                record.has_probe = True
            case "tensorflow":
                record.tensorflow = entry["version"]
            case "site":
                self._sites[entry["id"]] = tuple(StackFrame(*frame) for frame in entry["stack"])
            case "run":
                record.runs += 1
                record.values += self._values(entry["values"], self._sites[entry["site"]])
            case "variables":
                values = self._values(entry["values"], ())
                self._variables[entry["session"]] = {value.name: value for value in values}
            case "text":
                self._text.append(entry["text"])
            case "step":
                record.steps.append(self._step(entry))
            case "train":
                stack = self._sites[entry["site"]]
                record.train_calls.append(TrainCall(stack, entry["graphs"], entry["rss"]))
            case "constant":
                record.constants[self._sites[entry["site"]]].append(entry["type"])
            case "operand":
                made = frozenset(TensorType(dtype, tuple(sizes)) for dtype, sizes in entry["made"])
                record.operands.setdefault(entry["number"], []).append(made)
            case "passed":
                record.passes[entry["place"]] += entry["count"]
                record.wanted[entry["place"]] = entry["wanted"]
            case "awaited":
                record.awaited.update(entry["places"])
            case "rebuilt":
                record.rebuilt_streams.add(entry["stream"])
            case "queue":
                record.has_queues = True
                record.has_joined_readers |= entry["branches"] > 1
            case "seeded_order":
                record.has_seeded_order = True
            case "shuffled":
                record.has_shuffled = True
            case "shuffles":
                record.shuffles += entry["shuffles"]
            case "inputs":
                record.pipelines_in_a_run = max(record.pipelines_in_a_run, entry["count"])
            case "removed":
                record.removed.append(entry["path"])
            case "original":
                record.loaded_original = entry["path"]
            case "note":
                record.notes.append(entry["text"])
            case "refused":
                record.refusal = entry["reason"]
            case "end":
                record.was_stopped |= entry["stopped"]

    def _values(self, leaves: list[dict[str, Any]], stack: Stack) -> list[RecordedValue]:
        step = len(self._record.steps) + 1
        shared: dict[str, Any] = {"store": self._store, "step": step, "stack": stack}
        shared["run_size"] = len(leaves)
        return [
            RecordedValue(**{**leaf, **shared, "shape": tuple(leaf["shape"]), "slot": slot})
            for slot, leaf in enumerate(leaves)
        ]

    def _step(self, entry: dict[str, Any]) -> StepSample:
        built, traced = (
            {self._sites[int(site)]: count for site, count in entry[key].items()}
            for key in ("built", "traced")
        )
        return StepSample(
            entry["seconds"],
            entry["rss"],
            built,
            traced,
            entry.get("graphs"),
            entry.get("heap"),
            entry["whole"],
            entry.get("watched", False),
        )


class StepCounter:
    """Follows the journals while they are written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: Counter[Path] = Counter()
        self._steps = 0

    def count(self) -> int:
        for journal in self._folder.glob("*.jsonl"):
            with journal.open("rb") as file:
                file.seek(self._read[journal])
                new = file.read()
            self._read[journal] += len(new)
            self._steps += new.count(b'"kind": "step"')
        return self._steps
