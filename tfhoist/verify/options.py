"""How the user's program is run."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tfhoist.errors import TfhoistError

DEFAULT_STEPS = 50
DEFAULT_SECONDS = 300.0

Progress = Callable[[str, int, int], None]
"""Called with the name of a run, the steps that it has done, and the steps that it will do."""


@dataclass(frozen=True)
class RunOptions:
    run: str | None = None
    """The user's command. Without it, the one evident entry script is run."""
    steps: int = DEFAULT_STEPS
    wait: bool = True
    """Run on after `steps`, until the original has passed each changed place."""
    rtol: float = 0.0
    atol: float = 0.0
    timeout: float = DEFAULT_SECONDS
    """Seconds for one run."""
    max_memory: int | None = None
    """MiB for one run. By default, most of what is free."""
    devices: bool = False
    """Allow GPUs and parallel ops, whose results may not repeat."""
    environment: Mapping[str, str] | None = None
    """All that the program gets as its environment. By default, this process's."""
    progress: Progress | None = None

    def __post_init__(self) -> None:
        for name in ("steps", "timeout", "max_memory"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise TfhoistError(f"{name.replace('_', '-')} must be above 0, not {value}")
        for name in ("rtol", "atol"):
            if not 0 <= getattr(self, name) < math.inf:
                raise TfhoistError(f"{name} must be 0 or more, not {getattr(self, name)}")

    @property
    def is_exact(self) -> bool:
        return not (self.rtol or self.atol)
