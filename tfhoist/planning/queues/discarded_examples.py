"""A function that returns single examples beside their batch, for callers that all ignore them.

    return example, batch          ->    return batch
    _, batch = inputs()                  batch = inputs()

The example's tensors move into a mapped function, and cannot be returned from there.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Frame, marks_of, takes_of
from tfhoist.planning.queues.code import together
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import direct_target


def drop_discarded_examples(draft: Draft, statement: ast.Return) -> None:
    """Where a caller may use them, nothing changes, and the conversion is refused for that use."""
    frame, conversion, result = draft.frame, draft.conversion, statement.value
    returns = [jump for jump in draft.scope.body.exits if isinstance(jump, ast.Return)]
    if not isinstance(result, ast.Tuple) or returns != [statement] or draft.scope.body.yields:
        return
    singles = {i for i, item in enumerate(result.elts) if _is_batched_here(draft, item)}
    is_spread = any(isinstance(item, ast.Starred) for item in result.elts)
    targets = _targets(frame, len(result.elts))
    if not singles or len(singles) == len(result.elts) or is_spread or not targets:
        return
    unread = (targets.elts[index] for index in singles)
    if not all(isinstance(n, ast.Name) and not draft.program.calls.uses(n) for n in unread):
        return
    assert frame.caller
    conversion.adapt(frame)
    for owner, listing in ((draft, result), (Draft(conversion, frame.caller.frame), targets)):
        kept = [owner.code(item) for i, item in enumerate(listing.elts) if i not in singles]
        owner.substitute(listing, together(kept))


def _is_batched_here(draft: Draft, item: ast.expr) -> bool:
    """Whether it is a variable with examples that this very call has put into a queue."""
    value, members = draft.frame.values.get(item), draft.conversion.pipeline.members
    takes = takes_of(value)
    is_whole = marks_of(value).isdisjoint(
        later for take in takes for put in take.puts for q in put.queues for later in q.takes
    )
    return (
        isinstance(item, ast.Name)
        and bool(takes)
        and is_whole
        and all(take in members and take.puts for take in takes)
        and all(draft.frame in put.frame.lineage() for take in takes for put in take.puts)
    )


def _targets(frame: Frame, count: int) -> ast.Tuple | ast.List | None:
    """What the caller unpacks the result into."""
    target = direct_target(frame.call.site) if frame.call and frame.caller else None
    if not isinstance(target, ast.Tuple | ast.List) or len(target.elts) != count:
        return None
    return None if any(isinstance(item, ast.Starred) for item in target.elts) else target
