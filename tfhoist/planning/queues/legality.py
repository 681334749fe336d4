"""What has no counterpart in tf.data, or cannot be followed from end to end."""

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
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of, source_order
from tfhoist.analysis.syntax.tree import is_called, loops_around, parent
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.feeding_runners import FeedingRunner, feeding_runner
from tfhoist.planning.queues.producer_threads import ProducerThread, producer_thread
from tfhoist.planning.queues.riders import rider_of
from tfhoist.planning.queues.target_release import TargetRelease
from tfhoist.planning.queues.towers import tower_loop
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of

_Feeder = ProducerThread | FeedingRunner
_NAMESPACES = {Kind.TENSORFLOW, Kind.EXTERNAL, Kind.MODULE, Kind.FLAGS}


def check_convertible(program: Program, pipeline: Pipeline, near: list[Pipeline]) -> None:
    head = pipeline.heads[0].node
    release = TargetRelease(program.releases.of(scope_of(head).module)).range
    if release.target < queues.FIRST_WITH_DATASETS:
        sentence = f"{located(head)} needs tf.data in its place, which came in TensorFlow 1.4"
        raise Refusal("release-too-old", release.explained(sentence))
    threads: list[_Feeder] = []
    for put in pipeline.puts:
        if any(mark.what is What.FED for mark in put.about):
            rider = rider_of(program, pipeline)
            threads.append(feeding_runner(program, put) or producer_thread(program, put, rider))
        else:
            _check_put(put)
    for event in pipeline.events:
        if not any(thread.accounts_for(event.node) for thread in threads):
            _check_options(event)
    for take in pipeline.takes:
        _check_take(pipeline, take)
    for queue in pipeline.queues:
        _check_queue(queue)
    if not pipeline.queues:
        raise _lost(f"the queue that {located(head)} reads from")
    _check_holders(program, pipeline, threads)
    # A batch call that the walk could not trace back may be fed by these single records.
    if all(take.puts or not _gives_records(take) for take in pipeline.takes):
        return
    for put in (put for other in near for put in other.puts):
        if not any(mark.what is What.TAKE for mark in put.about) and _has_unseen_input(put):
            raise Refusal(
                "examples-not-followed",
                f"its records may go to {located(put.node)}, whose input tfhoist could not follow",
            )


def _gives_records(take: Take) -> bool:
    return bool(take.reader) or any(queue.name in queues.PRODUCERS for queue in take.queues)


def _lost(what: str) -> Refusal:
    return Refusal("queue-not-followed", f"tfhoist could not find {what}")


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
        or not (
            program.values.is_only(read.value, _NAMESPACES)
            or is_of_other_class(program, read, target)
        )
    ]


def is_of_other_class(program: Program, other: ast.Attribute, own: ast.Attribute) -> bool:
    """Whether an attribute surely belongs to an object that cannot be the `self` of `own`."""
    cls = scope_of(own).owner_class
    if (
        not cls
        or not is_self(own.value)
        or not program.values.is_only(other.value, [Kind.INSTANCE])
    ):
        return False
    family = program.classes.family
    return all(family(cls).isdisjoint(family(v.ref)) for v in program.values.of(other.value))


def _has_unseen_input(put: Put) -> bool:
    unseen = (What.OUTSIDE, What.SKIPPED_CALL, What.UNSEEN_CALL)
    return any(mark.what in unseen for mark in put.about)


def _check_options(event: Event) -> None:
    call = located(event.node)
    if event.what is What.MISUSE:
        raise _misuse(event)
    if "**" in event.args:
        raise Refusal("queue-argument-unknown", f"tfhoist cannot tell the arguments of {call}")
    for name in ("hop_bytes", "encoding", "shared_name", "element_shape"):
        given = event.args.get(name)
        if given and given.constant not in (None, 0, ""):
            raise Refusal(
                "queue-option-unsupported", f"`{name}` of {call} has no counterpart in tf.data"
            )
    if event.name == "LMDBReader":
        raise Refusal("queue-option-unsupported", f"{call} has no counterpart in tf.data")
    sizes = [event.args.get(name) for name in ("batch_size", "n", "num_records")]
    if {mark.what for mark in marks_of(*sizes)} & {What.FED, What.VOLATILE, What.VARIABLE}:
        raise Refusal(
            "batch-size-varies",
            f"the batch size of {call} can change at each step, and a dataset's cannot",
        )


def _misuse(event: Event) -> Refusal:
    code = located(event.node)
    if event.name == "queue":
        return Refusal(
            "other-queue", f"{code} keeps a queue of its own, which tfhoist cannot convert"
        )
    if event.name == "chosen":
        return Refusal("queue-function-chosen", f"what {code} calls is chosen at run time")
    if event.name == "runner":
        return _lost(f"all the enqueue ops that {code} runs")
    return Refusal(
        "queue-used-directly",
        f"{code} uses a queue or a reader, and could not use a dataset instead",
    )


def _check_put(put: Put) -> None:
    call, kinds = located(put.node), {mark.what for mark in put.about}
    if not put.queues:
        raise _lost(f"the queue that {call} fills")
    if not put.has_runner:
        raise _lost(f"a QueueRunner that runs {call}")
    if What.ITERATOR in kinds:
        raise Refusal("other-queue", f"the input of {call} comes from another kind of pipeline")
    if put.tensors is None or put.tensors is put.args.get("tensors_list"):
        raise Refusal(
            "queue-has-several-inputs", f"{call} joins inputs that differ from each other"
        )
    if any(queue.name in queues.PRODUCERS for queue in put.queues):
        raise Refusal("queue-has-several-inputs", f"{call} adds to a queue that a producer fills")
    # Whole arrays are enqueued row by row. The fix assumes that such an input is data.
    many = put.args.get("enqueue_many")
    is_fixed = (
        not kinds & {What.VOLATILE, What.VARIABLE, What.TABLE} and "keep_input" not in put.args
    )
    is_traced = What.TAKE in kinds or (is_fixed and many is not None and many.constant is True)
    for mark in sorted(put.about, key=lambda mark: source_order(mark.node)):
        if mark.what is What.OUTSIDE and isinstance(mark.node, ast.arg) and not is_traced:
            raise Refusal(
                "examples-not-followed",
                f"tfhoist could not find the caller that gives {located(mark.node)} its examples",
            )
    if isinstance(put.tensors, Packed) and put.tensors.event:
        keep = put.tensors.event.args.get("keep_input")
        if keep and keep.constant is not True and keep is not put.args.get("keep_input"):
            raise Refusal(
                "sparse-handle-used",
                f"{call} keeps other rows than its sparse tensors were stored for",
            )


def _check_take(pipeline: Pipeline, take: Take) -> None:
    call = located(take.node)
    if not take.queues or any(not parts_of(side) for side in options(take.source)):
        raise _lost(f"the queue that {call} reads from")
    racing = [other for one, other in combinations(take.puts, 2) if _race(one, other)]
    for put in (put for put in take.puts if put.name != "enqueue"):
        if extra_loops(put, take) not in ([], [tower_loop(put)]):
            racing.append(put)
    if racing:
        raise Refusal(
            "queue-consumers-race",
            f"{call} feeds more than one batch ({place_of(racing[0].node)}). They race for its "
            "records, where datasets would each get them all",
        )
    for reader in parts_of(take.reader):
        others = [t for t in pipeline.takes if t is not take and reader in t.about]
        racing_reads = [other for other in others if not take.excludes(other)]
        if reader.name != "WholeFileReader" and racing_reads:
            raise Refusal(
                "queue-consumers-race",
                f"{call} shares its reader with {located(racing_reads[0].node)}, and they race for "
                "its records",
            )
    _check_handles(pipeline, take)


def _check_handles(pipeline: Pipeline, take: Take) -> None:
    """What the private helpers dequeue holds numbers in the place of the SparseTensors."""
    if any(mark.what is What.HANDLE for mark in marks_of(take.result)):
        for event in pipeline.walker.events:
            handles = [m for m in event.about if m.what is What.HANDLE and take in m.about]
            if handles and event.what is What.OP and event.name != "static":
                raise Refusal(
                    "sparse-handle-used",
                    f"{located(event.node)} computes with the handle of a SparseTensor, where a "
                    "dataset gives the tensor itself",
                )
    if not take.keeps_dict:
        return
    for node, value in take.frame.values.items():
        is_taken_apart = isinstance(node, ast.Tuple) or isinstance(parent(node), ast.Subscript)
        if value.event is take and value.form is Form.LIST and is_taken_apart:
            raise Refusal(
                "example-structure",
                f"the result of {located(take.node)} is used both as a list and as a dict",
            )


def _race(first: Put, second: Put) -> bool:
    """Not so when the first queue is a detour, taken under an `if`, on the way to the second."""
    outputs = {take for queue in first.queues for take in queue.takes}
    is_detour = outputs & second.about and set(first.step.path) - set(second.step.path)
    return not is_detour and not first.excludes(second)


def _check_queue(queue: Queue) -> None:
    call = located(queue.node)
    if not queue.takes:
        raise _lost(f"the code that takes from {call}")
    if queue.name in queues.PRODUCERS:
        kinds = {mark.what for mark in marks_of(*queue.args.values())}
        if kinds & {What.TAKE, What.VOLATILE, What.FED, What.ITERATOR}:
            raise Refusal(
                "producer-input-varies",
                f"the input of {call} is computed anew for each epoch, and a dataset would "
                "compute it once",
            )
    elif not queue.puts and queue.name != queues.PROVIDER:
        raise _lost(f"the code that fills {call}")
    for one, other in combinations(queue.puts, 2):
        if not one.excludes(other):
            raise Refusal(
                "queue-has-several-inputs",
                f"{call} is filled both at {place_of(one.node)} and at {place_of(other.node)}",
            )
    if is_shared(queue):
        return
    racing = [other for one, other in combinations(queue.takes, 2) if not one.excludes(other)]
    for take in queue.takes:
        is_copied = take.puts and all(map(_is_replica, take.puts))
        if extra_loops(take, queue) and not is_copied:
            racing.append(take)
    if racing:
        raise Refusal(
            "queue-consumers-race",
            f"several ops take from {call}, such as {located(racing[0].node)}. They race for its "
            "elements, where datasets would each get them all",
        )


def _is_replica(put: Put) -> bool:
    """Whether its input is built once for each thread that fills a queue."""
    return bool(put.repeat) or any(extra_loops(put, queue) for queue in put.queues)


def _check_holders(program: Program, pipeline: Pipeline, threads: list[_Feeder]) -> None:
    walker = pipeline.walker
    for target, parts in walker.holders:
        if pipeline.members.isdisjoint(parts):
            continue
        for read in reads_of(program, target):
            is_followed = read in walker.copies or any(read in f.values for f in walker.frames)
            # `self.enqueue = queue.enqueue(...)` gives an op the name of a method.
            is_followed |= is_called(read) and all(isinstance(part, Put) for part in parts)
            if not is_followed and not any(thread.accounts_for(read) for thread in threads):
                raise Refusal(
                    "queue-used-directly",
                    f"{located(read)} uses a queue or a reader, where tfhoist did not follow it",
                )
    for frame in walker.frames:
        if frame.caller is None and pipeline.members.intersection(parts_of(frame.result)):
            raise _lost(f"the caller to which {function_at(frame.scope)} returns its queue")
