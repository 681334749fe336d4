"""What all plans share. Each kind of plan stands beside its planner."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from tfhoist.catalog.history import Version


@dataclass(eq=False)
class Plan:
    """A rewrite that a rule has found legal. Faults that share a plan get one fix."""

    assumption: str | None = field(default=None, kw_only=True)
    """What the source does not show. It makes the fix unsafe."""
    needs_release: Version | None = field(default=None, kw_only=True)
    """The first TensorFlow that can run the new code. If the target has older ones, it is said."""

    def summary(self) -> str:
        """What the fix does, as an imperative sentence with no full stop."""
        raise NotImplementedError


class Home(Enum):
    """Where the ops are built, and what keeps them."""

    BEFORE_LOOP = auto()
    CALLER = auto()
    """Before the loop of the function's caller, which passes them in."""
    CONSTRUCTOR = auto()
    MODULE = auto()
    """In a global."""
    VARIABLE = auto()
    """On first use, kept in a variable that is set before the loop."""
    INSTANCE = auto()
    """On first use, kept on `self`."""
    BUILDER = auto()
    """On first use, in a function of their inputs that remembers its results."""
