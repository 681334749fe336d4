"""What the probe recorded in one run, read back as values."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tfhoist.findings import TensorType
from tfhoist.verify.process import Exit


class StackFrame(NamedTuple):
    path: str
    line: int
    function: str


Stack = tuple[StackFrame, ...]
"""The user's frames, innermost first."""

Lane = tuple[int, int]
"""A process and one of its threads."""

MAIN_LANE = (0, 0)


class Printed(NamedTuple):
    text: str
    lane: Lane = MAIN_LANE
    library: str | None = None
    """Who wrote it, if not the user's own code."""
    after_memory_reading: bool = False
    handle: int | None = None
    """1 for standard output and 2 for standard error. A logged message has none."""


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
    lane: Lane = MAIN_LANE
    slot: int = 0
    """Its position among the values of its run."""
    run_size: int = 1
    part: int | None = None
    """Which of a list of fetches it belongs to."""
    at: int | None = None
    """Where in `store` its bytes are, if there was room."""
    shown: str | None = None
    tag: str | None = None
    plain_tag: str | None = None
    """A summary's tag without the numbers that TensorFlow added to make it unique."""
    is_rebuilt: bool = False
    """Whether TensorFlow added one after the first summary was fetched."""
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


class Unseen(NamedTuple):
    """What the run was still waiting for."""

    path: str
    line: int
    awaited: Literal["value", "test", "call", "end"]
    subject: str


@dataclass
class Record:
    exit: Exit
    has_probe: bool = False
    tensorflow: str | None = None
    was_stopped: bool = False
    takes_turns: bool = False
    """Whether several threads or processes made runs side by side."""
    refusal: str | None = None
    loaded_original: str | None = None
    runs: int = 0
    values: list[RecordedValue] = field(default_factory=list)
    variables: list[dict[str, RecordedValue]] = field(default_factory=list)
    """For each session, in the order of their first runs."""
    printed: list[Printed] = field(default_factory=list)
    op_counts: list[int] = field(default_factory=list)
    """The sizes of the graph that the user's code has asked for."""
    has_read_memory: bool = False
    summaries: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Those that the user's code wrote, by folder."""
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
    unseen: list[Unseen] = field(default_factory=list)
    steps_to_see_all: int = 0
    """How many it took to show the last change that was waited for."""
    rebuilt_streams: set[str] = field(default_factory=set)
    has_rebuilt_under_a_seed: bool = False
    has_queues: bool = False
    has_joined_readers: bool = False
    has_buckets: bool = False
    has_shuffled: bool = False
    has_seeded_order: bool = False
    shuffles: list[dict[str, Any]] = field(default_factory=list)
    """Those that were turned off."""
    pipelines_in_a_run: int = 0
    pipelines: int | None = 0
    """How many were read, unless one could not be followed to its source."""

    @property
    def was_cut_by_chance(self) -> bool:
        """Whether each of its threads may have got further, or less far, in another run."""
        return self.was_stopped and self.takes_turns


def read_record(folder: Path, ended: Exit) -> Record:
    """The processes of a command are taken one after another, as they started."""
    record = Record(ended)
    for number, journal in enumerate(sorted(folder.glob("*.jsonl")), 1):
        _Reader(record, journal, number).read()
    if ended.of_print_ops:
        record.printed.append(Printed(ended.of_print_ops, library="TensorFlow's print ops"))
    record.takes_turns |= len({value.lane[0] for value in record.values} - {0}) > 1
    return record


class _Reader:
    def __init__(self, record: Record, journal: Path, number: int) -> None:
        self._record, self._journal = record, journal
        self._store = journal.with_suffix(".arrays")
        self._sites: dict[int, Stack] = {}
        self._process = number
        """0 unless it is a worker. A fork is one, and has no entry for its start."""
        self._variables: dict[int, dict[str, RecordedValue]] = {}

    def read(self) -> None:
        for entry in self._entries():
            self._take(entry.pop("kind"), entry)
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
                self._process = self._process if entry["is_worker"] else 0
            case "tensorflow":
                record.tensorflow = entry["version"]
            case "site":
                self._sites[entry["id"]] = tuple(StackFrame(*frame) for frame in entry["stack"])
            case "run":
                record.runs += 1
                stack, lane = self._sites[entry["site"]], (self._process, entry["thread"])
                record.values += self._values(entry["values"], stack, lane)
            case "variables":
                values = self._values(entry["values"], (), MAIN_LANE)
                self._variables[entry["session"]] = {value.name: value for value in values}
            case "text":
                lane = self._process, entry.pop("thread")
                record.printed.append(Printed(lane=lane, **entry))
            case "op_count":
                record.op_counts.append(entry["count"])
            case "memory_reading":
                record.has_read_memory = True
            case "summary":
                record.summaries[entry["folder"]].append(entry["content"])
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
            case "unseen":
                record.unseen.append(Unseen(**entry))
            case "answered":
                record.steps_to_see_all = max(record.steps_to_see_all, entry["step"])
            case "rebuilt":
                record.rebuilt_streams.add(entry["stream"])
                record.has_rebuilt_under_a_seed |= entry["is_seeded"]
            case "queue":
                record.has_queues = True
                record.has_joined_readers |= entry["branches"] > 1
            case "buckets":
                record.has_buckets = True
            case "seeded_order":
                record.has_seeded_order = True
            case "shuffled":
                record.has_shuffled = True
            case "shuffles":
                record.shuffles += entry["shuffles"]
            case "pipelines" if record.pipelines is not None:
                count = entry["count"]
                record.pipelines = None if count is None else record.pipelines + count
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
                record.takes_turns |= entry["takes_turns"]

    def _values(
        self, leaves: list[dict[str, Any]], stack: Stack, lane: Lane
    ) -> list[RecordedValue]:
        step = len(self._record.steps) + 1
        shared: dict[str, Any] = {"store": self._store, "step": step, "stack": stack}
        shared |= {"lane": lane, "run_size": len(leaves)}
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
