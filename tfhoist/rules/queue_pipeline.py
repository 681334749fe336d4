"""`queue-pipeline`: input that is read through queues, which tf.data has replaced."""

from __future__ import annotations

from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.planning.wording import quoted
from tfhoist.rules.pipelines import PipelineRule, PlannedPipeline
from tfhoist.rules.rule import Fault


def _faults(program: Program, planned: PlannedPipeline) -> Iterator[Fault]:
    for head in planned.heads:
        message = f"{quoted(head)} starts a queue pipeline, which tf.data has replaced"
        yield Fault(
            "queue-pipeline",
            head,
            message,
            planned.advice,
            planned.plan,
            planned.refusal,
            covers=tuple(planned.heads),
        )


RULE = PipelineRule("queue-pipeline", faults=_faults)
