"""Facts in, faults out. Each fault has a plan or a reason."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from tfhoist.analysis.program import Program
from tfhoist.analysis.scopes import Module
from tfhoist.rules.estimator import find_estimator_writers
from tfhoist.rules.model import Fault
from tfhoist.rules.queues import find_queue_faults
from tfhoist.rules.repeated import find_repeated
from tfhoist.rules.tracing import find_traces

_FINDERS: list[Callable[[Program, list[Module]], Iterable[Fault]]] = [
    find_repeated,
    find_traces,
    find_queue_faults,
    find_estimator_writers,
]


def find_faults(program: Program, modules: list[Module]) -> list[Fault]:
    """The faults in these modules, and perhaps some in the modules around them."""
    return [fault for finder in _FINDERS for fault in finder(program, modules)]
