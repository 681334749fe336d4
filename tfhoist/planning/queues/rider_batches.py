"""Take away a rider's queue, and hand its batches from the first dequeue to the second."""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import known_items
from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import (
    argument,
    is_called,
    last_name,
    parent,
    receiver,
    statement_of,
)
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import NONE, Code, Member, NewName, OldName, TupleOf
from tfhoist.planning.queues.draft import Draft, drafts_of, drop_everywhere
from tfhoist.planning.queues.elements import declared_shapes
from tfhoist.planning.queues.flows import direct_target
from tfhoist.planning.queues.legality import reads_of
from tfhoist.planning.queues.plan import Piece, assign
from tfhoist.planning.queues.riders import Rider
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal


def carry_rider(chain: Chain, rider: Rider) -> tuple[Code, Code]:
    """Returns its dtype and its shape, as the function that makes the dataset can write them."""
    conversion, second = chain.conversion, rider.pipeline
    first, take = conversion.pipeline.takes[0], second.takes[0]
    conversion.assumptions.append(f"{located(take.node)} is only run with {located(first.node)}")
    nodes = (rider.placeholder, second.queues[0].node, second.puts[0].node)
    made = [statement_of(node) for node in nodes]
    for statement in made:
        above = parent(statement)
        is_emptied = isinstance(above, ast.If) and not above.orelse and set(above.body) <= set(made)
        drop_everywhere(conversion, statement_of(above) if is_emptied else statement)
        for target in getattr(statement, "targets", ()):
            for read in reads_of(conversion.program, target):
                if not is_called(read):
                    chain.draft.expect_gone(read)
    for draft in drafts_of(conversion, take.frame.scope):
        draft.substitute(take.node, _batches(draft.scope, rider))
    return _described(chain, rider)


def _described(chain: Chain, rider: Rider) -> tuple[Code, Code]:
    put = next((p for p in rider.pipeline.puts if p.frame is chain.draft.frame), None)
    dtype, shape = argument(rider.placeholder, 0, "dtype"), argument(rider.placeholder, 1, "shape")
    declared = declared_shapes(put) if put else None
    each = known_items(declared) if declared else []
    if not put or not dtype or (declared and len(each) != 1):
        raise Refusal(
            "queue-argument-out-of-reach",
            f"the dtype or the shape of {located(rider.placeholder)} is not available where the "
            "dataset would be built",
        )
    known = each[0] if each else shape and put.frame.values[shape]
    spell = chain.draft.spell
    return (
        spell(put.frame.values[dtype], chain.step, put),
        spell(known, chain.step, put) if known else NONE,
    )


def _batches(method: Scope, rider: Rider) -> Code:
    """The attribute that holds them, named after their queue."""
    assert method.outer and method.self_name
    queue = last_name(receiver(rider.pipeline.takes[0].node) or method.node)
    stem = queue.strip("_").removesuffix("queue").strip("_") or "second"
    name = NewName(method.outer, "rider", (f"_{stem}_batch",), is_attribute=True)
    return Member(OldName(method.self_name), name)


def without_rider(draft: Draft, site: ast.AST, element: Code) -> tuple[list[Piece], Code]:
    """The lines that keep the rider's part of a batch, and the code for the rest."""
    rider = draft.conversion.rider
    if not rider:
        return [], element
    kept = _batches(draft.scope, rider)
    if isinstance(target := direct_target(site), ast.Name | ast.Attribute):
        draft.substitute(target, TupleOf((draft.code(target), kept)))
        return [], element
    batch = draft.name_for(site, "batch", "first_batch")
    return [assign(TupleOf((batch, kept)), element)], batch
