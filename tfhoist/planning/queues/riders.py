"""Two queues that one thread fills in step, and that are emptied in step, become one dataset.

    sess.run(self.put_clip, {self.clip: clip})      ->    yield clip, label
    sess.run(self.put_label, {self.label: label})

    clips = self.clips.dequeue_many(size)           ->    clips, self._labels = iterator.get_next()
    return self.labels.dequeue_many(size)           ->    return self._labels

The second is the rider. Two generators could not share a pass over the data.
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.model import Take, What
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    argument,
    block_of,
    dotted,
    is_load,
    is_within,
    names_in,
    parent,
    same_code,
    start,
    statement_of,
)
from tfhoist.planning.queues.feeds import FedRun, feeds_of, placeholders_of

_IN_ORDER = ("FIFOQueue", "PaddingFIFOQueue")


class Rider(NamedTuple):
    pipeline: Pipeline
    placeholder: ast.Call
    feeds: dict[ast.Call, FedRun]
    """By the run for the first queue that each follows."""
    guard: ast.expr | None
    """The test under which it exists and is fed."""


class _Fed(NamedTuple):
    pipeline: Pipeline
    placeholder: ast.Call
    feeds: list[FedRun]


def carrying(program: Program, pipeline: Pipeline, near: list[Pipeline]) -> Pipeline | None:
    """The first of two such pipelines with its rider, if this is either of them."""
    own = _fed(program, pipeline)
    if own is None:
        return None
    thread = scope_of(own.feeds[0].run)
    found = [fed for other in near if (fed := _fed(program, other))]
    pair = [fed for fed in found if scope_of(fed.feeds[0].run) is thread]
    if len(pair) != 2:
        return None
    lead, second = sorted(pair, key=lambda fed: start(fed.feeds[0].run))
    first = lead.pipeline
    both = Pipeline(first.events, first.walker, first.broken_methods, rider=second.pipeline)
    return both if rider_of(program, both) else None


def rider_of(program: Program, pipeline: Pipeline) -> Rider | None:
    second = _fed(program, pipeline.rider) if pipeline.rider else None
    lead = _fed(program, pipeline) if second else None
    if not lead or not second or len(lead.feeds) != len(second.feeds):
        return None
    guard = _guard_of(second.pipeline.puts[0].step.statement)
    pairs = dict(zip((feed.run for feed in lead.feeds), second.feeds, strict=True))
    are_filled = all(_follows(feed, run, guard) for run, feed in pairs.items())
    # Where the test fails, a number takes the rider's place.
    shape = argument(second.placeholder, 1, "shape")
    is_scalar = isinstance(shape, ast.Tuple | ast.List) and not shape.elts
    is_number = "string" not in ast.unparse(second.placeholder)
    if not are_filled or (guard and not (is_scalar and is_number and _is_fixed(program, guard))):
        return None
    are_emptied = all(_is_taken_after(take, pipeline) for take in second.pipeline.takes)
    kinds = pipeline.queues[0].name, second.pipeline.queues[0].name
    if not are_emptied or kinds == ("FIFOQueue", "PaddingFIFOQueue"):
        return None
    return Rider(second.pipeline, second.placeholder, pairs, guard)


def _fed(program: Program, pipeline: Pipeline) -> _Fed | None:
    """None unless it is one plain queue of one placeholder, with one dequeue in a method."""
    kinds = (pipeline.queues, pipeline.puts, pipeline.takes)
    if any(len({event.node for event in events}) != 1 for events in kinds):
        return None
    put, take = pipeline.puts[0], pipeline.takes[0]
    is_plain = put.name == "enqueue" and pipeline.queues[0].name in _IN_ORDER and not take.puts
    is_plain = is_plain and not put.has_runner and "names" not in pipeline.queues[0].args
    scope = take.frame.scope
    if not is_plain or not scope.self_name or scope.outer is not put.frame.scope.outer:
        return None
    if any(len(queue.takes) > 1 for queue in pipeline.queues):
        return None
    try:
        placeholder, *others = placeholders_of(put)
        feeds = feeds_of(program, put, None, [placeholder, *others])
    except Incomplete:
        return None
    is_used = any(e.what is What.MISUSE and not _is_fed(e.node, feeds) for e in pipeline.events)
    is_sparse = "sparse" in ast.unparse(placeholder.func)
    return None if others or is_used or is_sparse else _Fed(pipeline, placeholder, feeds)


def _is_fed(node: ast.AST, feeds: list[FedRun]) -> bool:
    return any(is_within(node, feed.run) for feed in feeds)


def _guard_of(statement: ast.stmt) -> ast.expr | None:
    above = parent(statement)
    return above.test if isinstance(above, ast.If) and statement in above.body else None


def _is_fixed(program: Program, guard: ast.expr) -> bool:
    """Whether it is an attribute that is only set once."""
    cls = scope_of(guard).owner_class
    if not isinstance(guard, ast.Attribute) or not cls or not dotted(guard):
        return False
    return len(program.classes.stores_named(cls.module, guard.attr)) == 1


def _follows(feed: FedRun, first: ast.Call, guard: ast.expr | None) -> bool:
    """Whether a run always comes after the first, with a value that was the same then."""
    statement: ast.stmt = statement_of(feed.run)
    if guard:
        match above := parent(statement):
            case ast.If(test, [_], []) if same_code(test, guard):
                statement = above
            case _:
                return False
    block = block_of(statement_of(first))
    if feed.making or statement not in block or not dotted(feed.values[0]):
        return False
    between = block[block.index(statement_of(first)) + 1 : block.index(statement)]
    read = {name.id for name in names_in(feed.values[0])}
    return start(first) < start(statement) and all(
        isinstance(line, ast.Assign)
        and not any(isinstance(node, ast.Call) for node in ast.walk(line))
        and all(isinstance(target, ast.Name) and target.id not in read for target in line.targets)
        for line in between
    )


def _is_taken_after(take: Take, lead: Pipeline) -> bool:
    """Whether the same object has by then surely dequeued as many from the first queue."""
    owner = take.frame.names.get(take.frame.scope.self_name or "")
    events = lead.walker.events
    for other in lead.takes:
        is_same = other.frame.names.get(other.frame.scope.self_name or "") is owner
        is_sure = set(other.step.path) <= set(take.step.path) and not _is_in_a_choice(other)
        if is_same and is_sure and events.index(other) < events.index(take):
            return other.name == take.name and _are_as_many(other, take)
    return False


def _is_in_a_choice(take: Take) -> bool:
    """Whether a conditional expression may skip it. A path has only statements."""
    sites = [take.node, *(frame.call.site for frame in take.frame.lineage() if frame.call)]
    around = (above for site in sites for _, above in ancestors(site))
    return any(isinstance(above, ast.IfExp | ast.BoolOp) for above in around)


def _are_as_many(one: Take, other: Take) -> bool:
    first, second = one.args.get("n"), other.args.get("n")
    if first is second:
        return True
    if not (first and second and first.node and second.node and first.frame is second.frame):
        return False
    is_read = isinstance(first.node, ast.Constant) or (dotted(first.node) and is_load(first.node))
    return bool(is_read) and same_code(first.node, second.node)
