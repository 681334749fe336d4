"""The `num_parallel_calls` of a map: the threads of the queue, as the function can name them."""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Put, Step
from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.tree import last_name, start
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.code import ONE, Code, LiteralValue, TensorFlowName
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import Flow


def thread_count(draft: Draft, flows: list[Flow], step: Step) -> Code:
    """It is the same for each call of the function, whose callers may have different numbers."""
    conversion = draft.conversion
    if given := conversion.reader_counts.get(draft.frame):
        return given
    own = [put for flow in flows for take in flow.takes for put in take.puts]
    is_here = own and all(draft.frame in put.frame.lineage() for put in own)
    if is_here and (count := _spelled_alike(draft, own, step)):
        return count
    nodes = {take.node for flow in flows for take in flow.takes}
    every = [put for take in conversion.pipeline.takes if take.node in nodes for put in take.puts]
    counts = [put.threads.constant if put.threads else 1 for put in every]
    numbers = [number for number in counts if isinstance(number, int)]
    if len(numbers) == len(counts):
        return LiteralValue(max(numbers, default=1))
    if flag := _common_flag(draft, every, step):
        return flag
    if conversion.release.range.all_have(queues.FIRST_WITH_AUTOTUNE):
        return TensorFlowName("data.experimental.AUTOTUNE")
    return LiteralValue(4)


def _spelled_alike(draft: Draft, own: list[Put], step: Step) -> Code | None:
    """The code for the threads of these puts, if each run of the function comes to the same."""
    nodes, spelled = {put.node for put in own}, set()
    for put in (put for put in draft.conversion.pipeline.puts if put.node in nodes):
        for frame in put.frame.lineage():
            if frame is draft.frame and put not in own:
                continue
            if same := frame.steps.get(step.statement):
                run = Draft(draft.conversion, frame)
                spelled.add(run.try_spell(put.threads, same) if put.threads else ONE)
    return spelled.pop() if len(spelled) == 1 else None


def _common_flag(draft: Draft, puts: list[Put], step: Step) -> Code | None:
    """The flag that gives all these their threads, if this function can read it too."""
    scope, spelled = draft.scope, set()
    for put in puts:
        node = put.threads.node if put.threads else None
        if not put.threads or not isinstance(node, ast.Attribute):
            return None
        flags = last_name(node.value)
        is_early = flags in scope.body.loads or all(
            start(binding) < start(scope.node)
            for binding in all_bindings(scope.owner_of(flags), flags)
        )
        if not is_early or not draft.program.values.is_only(node.value, [Kind.FLAGS]):
            return None
        spelled.add(draft.try_spell(put.threads, step))
    return spelled.pop() if len(spelled) == 1 else None
