"""Why the sparse handles that a pipeline stores may never be restored, and the cure."""

from __future__ import annotations

from tfhoist.analysis.pipelines.model import (
    Event,
    Form,
    Packed,
    Put,
    Take,
    What,
    marks_of,
    may_be_sparse,
    within,
)
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of

# From this release on, each output of a batch call is known to wait for every restore.
_RESTORES_ALL = (1, 13)
RESTORE_FIRST = "fetch only what `_restore_sparse_tensors` returns, or port it to tf.data"


def leak_of(program: Program, pipeline: Pipeline, put: Put) -> tuple[str, str] | None:
    stored = put.tensors
    tensors = stored.original if isinstance(stored, Packed) else stored
    takes = [take for queue in put.queues for take in queue.takes]
    is_stored = isinstance(stored, Packed) and stored.event and "store" in stored.event.name
    # Nobody calls the private helper for tensors that are never sparse.
    is_unseen = tensors is not None and any(v.form is Form.UNKNOWN for v in within(tensors))
    if is_stored and (may_be_sparse(tensors) or is_unseen):
        restores = [event for event in pipeline.events if event.what is What.RESTORE]
        if not restores:
            return "nothing in sight restores them", RESTORE_FIRST
        if any(_is_fetched_bare(pipeline, take) for take in takes):
            return "the raw dequeue is used without it", RESTORE_FIRST
    if tensors is None or not any(value.sparse for value in within(tensors)):
        return None
    keep, many = put.args.get("keep_input"), put.args.get("enqueue_many")
    if keep and keep.rowwise and many and many.constant is True:
        cure = "drop the rows before the queue, or port it to tf.data"
        return "the rows that `keep_input` drops are never restored", cure
    release = program.releases.of(scope_of(put.node).module)
    if release.target < _RESTORES_ALL and any(_is_fetched_bare(pipeline, take) for take in takes):
        cause = release.explained("before 1.13 that is only when the sparse output is fetched")
        return cause, "fetch the sparse output in every run, or port it to tf.data"
    return None


def _is_fetched_bare(pipeline: Pipeline, take: Take) -> bool:
    def kinds(marks: frozenset[Event]) -> set[What]:
        return {mark.what for mark in marks if take in mark.about}

    walker = pipeline.walker
    fetches = [event.about for event in walker.events if event.what is What.RUN]
    fetches += [put.about for put in take.puts if put.name == "_enqueue"]
    for frame in walker.frames:
        if frame.caller is None and frame.result:
            fetches += map(marks_of, frame.result.children() or [frame.result])
    unrestored = {What.BARE, What.HANDLE}
    return any(kinds(marks) & unrestored and What.RESTORED not in kinds(marks) for marks in fetches)
