"""What has no equal in tf.data, or is not wholly in sight."""

from __future__ import annotations

import ast
from itertools import combinations

from tfhoist.analysis.pipelines.model import (
    Event,
    Form,
    Frame,
    Packed,
    Put,
    Queue,
    Take,
    What,
    marks_of,
    options,
    parts_of,
)
from tfhoist.analysis.pipelines.recovery import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import loops_around, parent
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

OLDEST = (1, 4)
_NAMESPACES = {Kind.TENSORFLOW, Kind.EXTERNAL, Kind.MODULE, Kind.FLAGS}


def check_convertible(program: Program, pipeline: Pipeline, near: list[Pipeline]) -> None:
    target = program.releases.of(scope_of(pipeline.heads[0].node).module).target
    if target < OLDEST:
        raise Refusal("unnamed", "TensorFlow {}.{} has no tf.data; it came in 1.4".format(*target))
    for put in pipeline.puts:
        _check_put(put)
    for event in pipeline.events:
        _check_options(event)
    for take in pipeline.takes:
        _check_take(pipeline, take)
    for queue in pipeline.queues:
        _check_queue(queue)
    if not pipeline.queues:
        raise Refusal("unnamed", "the queue that it reads from is not in sight")
    _check_holders(program, pipeline)
    # A batch call that the walk could not trace back may be fed by these single records.
    is_unbatched = any(take.reader and not take.puts for take in pipeline.takes)
    for put in (put for other in near if is_unbatched for put in other.puts):
        if not any(mark.what is What.TAKE for mark in put.about) and _has_unseen_input(put):
            raise Refusal(
                "unnamed", f"its records may go to {quoted(put.node)} by a way that is not in sight"
            )


def site_in(frame: Frame, event: Event) -> ast.AST:
    """The expression of a frame in which an event happens."""
    node = event.node
    for inner in event.frame.lineage():
        if inner is frame or inner.call is None:
            break
        node = inner.call.site
    return node


def extra_loops(inner: Event, outer: Event) -> list[ast.AST]:
    """The loops that repeat one event and not the other."""

    def loops(event: Event) -> list[tuple[Frame, ast.AST]]:
        frames = event.frame.lineage()
        return [(frame, loop) for frame in frames for loop in loops_around(site_in(frame, event))]

    shared = loops(outer)
    return [loop for frame, loop in loops(inner) if (frame, loop) not in shared]


def is_shared(queue: Queue) -> bool:
    """Whether several ops draw single elements from it, as they can from one iterator."""
    is_plain = all(take.name == "dequeue" and not take.puts for take in queue.takes)
    return is_plain and (len(queue.takes) > 1 or any(extra_loops(t, queue) for t in queue.takes))


def reads_of(program: Program, target: ast.AST) -> list[ast.AST]:
    return [
        read
        for read in program.calls.reads_of(target)
        if not isinstance(target, ast.Attribute)
        or not isinstance(read, ast.Attribute)
        or not program.values.is_only(read.value, _NAMESPACES)
    ]


def _has_unseen_input(put: Put) -> bool:
    unseen = (What.OUTSIDE, What.SKIPPED_CALL, What.UNSEEN_CALL)
    return any(mark.what in unseen for mark in put.about)


def _check_options(event: Event) -> None:
    call = quoted(event.node)
    if event.what is What.MISUSE:
        if event.name == "queue":
            raise Refusal("unnamed", f"{call} keeps a queue of its own")
        if event.name == "chosen":
            raise Refusal("unnamed", f"what {call} calls is chosen at run time")
        if event.name == "runner":
            raise Refusal("unnamed", f"{call} runs more than the enqueue ops in sight")
        raise Refusal(
            "unnamed", f"{call} uses a queue or reader in a way that a dataset has no equal for"
        )
    if "**" in event.args:
        raise Refusal("unnamed", f"the arguments of {call} are not in sight")
    for name in ("hop_bytes", "encoding", "shared_name", "element_shape"):
        given = event.args.get(name)
        if given and given.constant not in (None, 0, ""):
            raise Refusal("unnamed", f"`{name}` has no equal in tf.data")
    if event.name == "LMDBReader":
        raise Refusal("unnamed", "`LMDBReader` has no equal in tf.data")
    sizes = [event.args.get(name) for name in ("batch_size", "n", "num_records")]
    if {mark.what for mark in marks_of(*sizes)} & {What.FED, What.VOLATILE, What.VARIABLE}:
        raise Refusal(
            "unnamed", f"the batch size of {call} can change at each step, and a dataset's cannot"
        )


def _check_put(put: Put) -> None:
    kinds = {mark.what for mark in put.about}
    if not put.queues:
        raise Refusal("unnamed", f"the queue that {quoted(put.node)} fills is not in sight")
    if not put.has_runner and What.FED not in kinds:
        raise Refusal("unnamed", f"no QueueRunner that runs {quoted(put.node)} is in sight")
    if What.FED in kinds:
        raise Refusal(
            "unnamed",
            f"{quoted(put.node)} is run from Python and not by a QueueRunner; "
            "`Dataset.from_generator` is the nearest equal",
        )
    if What.ITERATOR in kinds:
        raise Refusal(
            "unnamed", f"the input of {quoted(put.node)} comes from another kind of pipeline"
        )
    if put.tensors is None or put.tensors is put.args.get("tensors_list"):
        raise Refusal(
            "unnamed", f"{quoted(put.node)} joins inputs that are not copies of one another"
        )
    if any(queue.name in queues.PRODUCERS for queue in put.queues):
        raise Refusal("unnamed", f"{quoted(put.node)} adds to a producer's queue")
    has_rows = What.TAKE in kinds
    for mark in put.about:
        if mark.what is What.OUTSIDE and isinstance(mark.node, ast.arg) and not has_rows:
            raise Refusal("unnamed", f"the source of `{mark.node.arg}` is not in sight")
    if isinstance(put.tensors, Packed) and put.tensors.event:
        keep = put.tensors.event.args.get("keep_input")
        if keep and keep.constant is not True and keep is not put.args.get("keep_input"):
            raise Refusal("unnamed", f"{quoted(put.node)} keeps other rows than were stored")


def _check_take(pipeline: Pipeline, take: Take) -> None:
    call = quoted(take.node)
    if not take.queues or any(not parts_of(side) for side in options(take.source)):
        raise Refusal("unnamed", f"the queue that {call} reads from is not in sight")
    is_racing = any(_race(one, other) for one, other in combinations(take.puts, 2))
    is_repeated = any(extra_loops(put, take) and put.name != "enqueue" for put in take.puts)
    if is_racing or is_repeated:
        raise Refusal("unnamed", f"{call} feeds more than one batch, and they race for its records")
    for reader in parts_of(take.reader):
        others = [t for t in pipeline.takes if t is not take and reader in t.about]
        if reader.name != "WholeFileReader" and any(not take.excludes(t) for t in others):
            raise Refusal("unnamed", f"the reader of {call} is read in another place too")
    has_handles = any(mark.what is What.HANDLE for mark in marks_of(take.result))
    for event in pipeline.walker.events if has_handles else ():
        handles = [m for m in event.about if m.what is What.HANDLE and take in m.about]
        if handles and event.what is What.OP and event.name != "static":
            raise Refusal(
                "unnamed", f"{quoted(event.node)} computes with the handle of a SparseTensor"
            )
    for node, value in take.frame.values.items() if take.keeps_dict else ():
        is_taken_apart = isinstance(node, ast.Tuple) or isinstance(parent(node), ast.Subscript)
        if value.event is take and value.form is Form.LIST and is_taken_apart:
            raise Refusal("unnamed", f"the result of {call} is used both as a list and as a dict")


def _race(first: Put, second: Put) -> bool:
    """Not so when the first queue is a detour, taken under an `if`, on the way to the second."""
    outputs = {take for queue in first.queues for take in queue.takes}
    is_detour = outputs & second.about and set(first.step.path) - set(second.step.path)
    return not is_detour and not first.excludes(second)


def _check_queue(queue: Queue) -> None:
    call = quoted(queue.node)
    if not queue.takes:
        raise Refusal("unnamed", f"the consumer of {call} is not in sight")
    if queue.name in queues.PRODUCERS:
        kinds = {mark.what for mark in marks_of(*queue.args.values())}
        if kinds & {What.TAKE, What.VOLATILE, What.FED, What.ITERATOR}:
            raise Refusal("unnamed", f"the input of {call} is computed anew for each epoch")
    elif not queue.puts:
        raise Refusal("unnamed", f"nothing in sight fills {call}")
    if any(not one.excludes(other) for one, other in combinations(queue.puts, 2)):
        raise Refusal("unnamed", f"{call} is filled from more than one place")
    if is_shared(queue):
        return
    is_racing = any(not one.excludes(other) for one, other in combinations(queue.takes, 2))
    is_copied = [t for t in queue.takes if t.puts and all(_is_replica(put) for put in t.puts)]
    if is_racing or any(extra_loops(take, queue) for take in queue.takes if take not in is_copied):
        raise Refusal("unnamed", f"several ops take from {call}, and they race for its elements")


def _is_replica(put: Put) -> bool:
    """Whether its input is built once for each thread that fills a queue."""
    return bool(put.repeat) or any(extra_loops(put, queue) for queue in put.queues)


def _check_holders(program: Program, pipeline: Pipeline) -> None:
    frames = pipeline.walker.frames
    for target, parts in pipeline.walker.holders:
        for read in reads_of(program, target) if pipeline.members.intersection(parts) else ():
            if read not in pipeline.walker.copies and not any(read in f.values for f in frames):
                where = scope_of(read).qualified_name
                raise Refusal(
                    "unnamed", f"{quoted(read)} is also used in `{where}`, which was not followed"
                )
    for frame in frames:
        if frame.caller is None and pipeline.members.intersection(parts_of(frame.result)):
            raise Refusal(
                "unnamed", f"`{frame.scope.name}` hands its queue to a caller that is not in sight"
            )
