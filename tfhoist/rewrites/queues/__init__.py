"""Write a pipeline's conversion, and then take away what it leaves dead."""

from __future__ import annotations

from tfhoist.planning.queues.plan import QueuePlan
from tfhoist.rewrites.workspace import Workspace


def convert_pipeline(plan: QueuePlan, workspace: Workspace) -> None:
    from tfhoist.rewrites.queues.passes import write

    write(plan, workspace)
