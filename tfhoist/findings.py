"""What tfhoist found and what it would change, as plain values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from tfhoist.errors import FileError
from tfhoist.sources import Change, Edit

Safety = Literal["safe", "unsafe"]


@dataclass(frozen=True)
class Place:
    """A stretch of a file. Lines and columns count from 1; in a notebook, within the cell."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int
    cell: int | None = None
    line_text: str = ""


@dataclass(frozen=True)
class Note:
    """Another place that explains a finding: its loop, or a call on the way from it."""

    place: Place
    text: str


@dataclass(frozen=True)
class Operand:
    """A changing value that a placeholder could stand for, if a run showed its dtype or shape."""

    name: str
    """Stays the same when other fixes move it."""
    path: Path
    span: tuple[int, int]
    lines: tuple[int, int]
    """The first and the last of its statement, as Python numbers them."""


class TensorType(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


class Sightings(NamedTuple):
    passes: Sequence[frozenset[TensorType]]
    """For each time that an operand was computed, the constants that TensorFlow made of it."""
    is_whole: bool
    """Whether the program ran to its end."""


Observed = Mapping[str, Sightings]
"""By the operand's name."""


class TracedLine(NamedTuple):
    path: Path
    number: int
    """As Python numbers it, in the file that ran."""
    code: str
    """Its text, by which it is found again when fixes have moved it."""


@dataclass(frozen=True)
class Growth:
    """A line of the project that grew a graph, or traced again, while the program ran."""

    ops_per_step: float
    traces_per_step: float
    routes: tuple[tuple[TracedLine, ...], ...]
    """Each is the line and then its callers. The costliest comes first."""
    chain: tuple[Note, ...]
    """The calls on the costliest route, outermost first."""

    @property
    def line(self) -> TracedLine:
        return self.routes[0][0]


@dataclass(frozen=True)
class Finding:
    rule: str
    place: Place
    message: str
    advice: str
    """What the fix does or, where there is none, what to do by hand."""
    fingerprint: str
    """Stays the same when other lines move."""
    loop: Note | None = None
    chain: tuple[Note, ...] = ()
    fix: Safety | None = None
    fix_id: str | None = None
    reason: str | None = None
    """Why there is no fix, or what an unsafe one assumes."""
    to_observe: tuple[Operand, ...] = ()
    """It has no fix until a run has shown these."""
    reason_code: str | None = None
    """Why there is no fix, as a word that stays the same from release to release."""
    ops_per_step: float | None = None
    """What a run measured. None if there was no run, or if it saw no growth here."""
    traces_per_step: float | None = None


@dataclass(frozen=True)
class Fix:
    """Edits that repair one or more findings. Any subset without conflicts can be applied."""

    id: str
    safety: Safety
    edits: Mapping[Path, tuple[Edit, ...]]
    places: tuple[Place, ...]
    """The places of the findings that it repairs."""
    conflicts: frozenset[str] = frozenset()


@dataclass(frozen=True)
class CheckResult:
    findings: tuple[Finding, ...]
    errors: tuple[FileError, ...]
    files_checked: int
    notices: tuple[str, ...] = ()
    """What the user should be told once, such as files that were skipped."""


@dataclass(frozen=True)
class Repair:
    """The outcome of fixing until settled, in memory: nothing has been written."""

    changes: tuple[Change, ...] = ()
    fixes: tuple[Fix, ...] = ()
    fixed: tuple[Finding, ...] = ()
    """Placed in the original files."""
    left: tuple[Finding, ...] = ()
    """Placed in the changed files."""
    errors: tuple[FileError, ...] = ()
    original: CheckResult = field(default_factory=lambda: CheckResult((), (), 0))
