"""A map that only rearranges a tuple gives way to unpacking the batch in the shape that it has.

dataset = Dataset.zip((images, flows))          dataset = Dataset.zip((images, flows))
dataset = dataset.map(arrange_example)     ->   dataset = dataset.batch(4)
dataset = dataset.batch(4)                      (shape, image), flow = iterator.get_next()
return list(iterator.get_next())                return [image, shape, flow]
"""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import replace

from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.planning.queues.code import (
    Code,
    ListOf,
    Member,
    NewCall,
    NewName,
    OldName,
    TupleOf,
    fragments_in,
    identifiers_in,
    method_call,
)
from tfhoist.planning.queues.plan import (
    ChainLink,
    Chunk,
    FunctionChanges,
    NewAssignment,
    NewFunction,
    NewReturn,
    Piece,
    QueuePlan,
    assign,
)
from tfhoist.planning.queues.stages import (
    BatchElements,
    ContribFullBatches,
    MapElements,
    PrefetchElements,
    ShuffleBuffer,
)

_ITERATOR = ("iterator", "batch_iterator")
_ANY_STRUCTURE = ShuffleBuffer | BatchElements | ContribFullBatches | PrefetchElements


def unpack_batches(plan: QueuePlan) -> None:
    for changes in plan.changes.values():
        for chunk in changes.chunks:
            if not (chunk.is_after or chunk.is_else or chunk.statement in changes.dropped):
                _unpack(changes, chunk)


def _unpack(changes: FunctionChanges, chunk: Chunk) -> None:
    pieces, statement = chunk.pieces, chunk.statement
    links = [piece for piece in pieces if isinstance(piece, ChainLink)]
    last = next((k for k in reversed(links) if not isinstance(k.stage, _ANY_STRUCTURE)), None)
    if not last or not isinstance(last.stage, MapElements) or last.source != last.variable:
        return
    name, position = last.stage.function, pieces.index(last)
    function = next((p for p in pieces if isinstance(p, NewFunction) and p.name == name), None)
    if not function or [*fragments_in(pieces)].count(function.name) != 2:
        return
    if not isinstance(statement, ast.Assign | ast.Return) or statement.value is None:
        return
    arrangement, given = _arrangement(function), changes.substitutes.get(statement.value)
    element = _next_element(given, last.variable, pieces[position + 1 :])
    if not arrangement or not element:
        return
    shape, order = arrangement
    match statement:
        case ast.Assign([ast.Tuple(items) as target]) if _are_names(items, len(order), changes):
            targets = dict(zip(order, (OldName(ast.unparse(item)) for item in items), strict=True))
            changes.substitutes[target] = _renamed(shape, targets)
            changes.substitutes[statement.value] = element
        case ast.Return():
            display = TupleOf if given == element else ListOf
            match element:
                case NewCall(Member(NewCall() as making)):
                    iterator = NewName(scope_of(statement), (statement, "iterator"), _ITERATOR)
                    pieces.append(assign(iterator, making))
                    element = method_call(iterator, "get_next")
            pieces.append(assign(shape, element))
            changes.substitutes[statement.value] = display(order)
        case _:
            return
    del pieces[position]
    pieces.remove(function)


def _are_names(targets: list[ast.expr], count: int, changes: FunctionChanges) -> bool:
    names = {t.id for t in targets if isinstance(t, ast.Name) and not changes.takes_away(t)}
    return len(names) == len(targets) == count


def _arrangement(function: NewFunction) -> tuple[Code, tuple[Code, ...]] | None:
    """The shape of what it is given and the order of its result, if each tensor is there once."""
    shape: Code = TupleOf(function.parameters)
    *unpackings, result = function.body
    for piece in unpackings:
        match piece:
            case NewAssignment((TupleOf() as parts,), whole) if whole in function.parameters:
                shape = _renamed(shape, {whole: parts})
            case _:
                return None
    match result:
        case NewReturn(TupleOf(order)) if function.parameters[1:]:
            leaves = [part for part in fragments_in(shape) if not isinstance(part, TupleOf)]
            is_each_once = len(leaves) == len(order) == len(set(order))
            if is_each_once and set(leaves) == set(order) == identifiers_in(order):
                return shape, order
    return None


def _renamed(shape: Code, names: Mapping[Code, Code]) -> Code:
    if isinstance(shape, TupleOf):
        return replace(shape, items=tuple(_renamed(item, names) for item in shape.items))
    return names.get(shape, shape)


def _next_element(code: Code | None, dataset: Code, later: list[Piece]) -> Code | None:
    """The `get_next()` in the code, if the dataset goes to it with no regard for its structure.

    One that is given a name is left alone: its outputs may be looked up by their numbers.
    """
    match code:
        case NewCall(OldName("list"), (element,)):
            code = element
    iterators: list[Code] = [NewCall(Member(dataset, "make_one_shot_iterator"))]
    for piece in later:
        match piece:
            case ChainLink(variable, source) if variable == source == dataset:
                pass
            case NewAssignment((iterator,), NewCall(Member(owner), ())) if owner == dataset:
                iterators.append(iterator)
            case _ if dataset in identifiers_in(piece):
                return None
    return code if code in [NewCall(Member(each, "get_next")) for each in iterators] else None
