"""The rules `queue-pipeline` and `sparse-queue-leak`."""

from __future__ import annotations

from collections.abc import Iterable

from tfhoist.analysis.program import Program
from tfhoist.analysis.scopes import Module
from tfhoist.catalog.queues import HINTS
from tfhoist.rules.model import Fault


def find_queue_faults(program: Program, modules: list[Module]) -> Iterable[Fault]:
    hinted = [module for module in modules if any(hint in module.source.text for hint in HINTS)]
    if not hinted:
        return ()
    from tfhoist.rules.queues.faults import queue_faults

    return queue_faults(program, hinted, frozenset(modules))
