"""What a verification or a trace found, as plain values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tfhoist.verify.growth import Site
from tfhoist.verify.measures import Measures

Outcome = Literal["equivalent", "different", "inconclusive"]


class Coverage(NamedTuple):
    """How many of the fixes, or of the changed places, were exercised."""

    ran: int
    total: int
    noun: Literal["fixes", "changes"]


@dataclass(frozen=True)
class Verdict:
    verdict: Outcome
    reason: str
    values_compared: int = 0
    """Fetched arrays and final Variables."""
    before: Measures | None = None
    after: Measures | None = None
    notes: tuple[str, ...] = ()
    """Sentences: what was not compared, which fixes were dropped, what still grows."""
    not_exercised: tuple[str, ...] = ()
    """The changed places that the original did not pass, or not twice where they repeat."""
    growing: tuple[Site, ...] = ()
    """The lines that still grow a graph in the new version."""
    output: str = ""
    """The end of a failed run's output."""
    command: str = ""
    tensorflow: str | None = None
    patch: str = ""
    has_candidate: bool = True
    """False when there was no fix, so that nothing was left to verify."""
    assumptions: tuple[str, ...] = ()
    """A sentence for each unsafe fix in `patch`."""
    coverage: Coverage | None = None

    @property
    def holds(self) -> bool:
        return self.verdict == "equivalent"


@dataclass(frozen=True)
class Trace:
    sites: tuple[Site, ...] = ()
    measures: Measures | None = None
    notes: tuple[str, ...] = ()
    failure: str | None = None
    output: str = ""

    @property
    def saw_growth(self) -> bool:
        return bool(self.sites or (self.measures and self.measures.keeps_graphs))
