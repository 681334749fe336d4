"""Shuffle records rather than what they are decoded into.

    dataset = dataset.map(decode)                  if train:
    if train:                                ->        dataset = dataset.shuffle(5000)
        dataset = dataset.shuffle(5000)            dataset = dataset.map(decode)

A dataset fills its whole buffer before the first step. Records are quick to read and small to hold.
Where a helper decodes them for this one caller, the shuffle moves into the helper.
"""

from __future__ import annotations

import ast
from dataclasses import replace

from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import dominates, has_unpacking, last_name, names_in, receiver
from tfhoist.analysis.values.value import Call
from tfhoist.planning.queues.code import (
    Formula,
    Identifier,
    Keyword,
    NewCall,
    OldName,
    call,
    identifiers_in,
    old_names_in,
)
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.plan import (
    ChainLink,
    Chunk,
    CommentsOf,
    ListChange,
    NewAssignment,
    NewFunction,
    NewIf,
    Piece,
    QueuePlan,
    assign,
)
from tfhoist.planning.queues.readers import NAME_AND_CONTENTS, READ_FILE
from tfhoist.planning.queues.signatures import has_plain_header
from tfhoist.planning.queues.stages import ExpandElements, MapElements, RepeatEpochs, ShuffleBuffer
from tfhoist.planning.queues.user_code import expression_of

_MOST_NEW_PARAMETERS = 2


def shuffle_records_first(conversion: Conversion, plan: QueuePlan) -> None:
    for scope, changes in plan.changes.items():
        for chunk in changes.chunks:
            pieces = chunk.pieces
            for index, piece in enumerate(list(pieces)):
                if not (link := _movable_shuffle(piece)):
                    continue
                first = _first_map(pieces, index, link.variable)
                if _has_records(pieces, first, link.variable):
                    pieces.insert(first, pieces.pop(index))
                elif _moved_into_helper(conversion, plan, scope, chunk, first, piece):
                    del pieces[index]
                    break


def _movable_shuffle(piece: Piece) -> ChainLink | None:
    match piece:
        case NewIf(_, (only,), ()):
            return _movable_shuffle(only)
        case ChainLink(variable, source, ShuffleBuffer(may_precede_maps=True)) if (
            source == variable
        ):
            return piece
    return None


def _on(piece: Piece, variable: Identifier) -> Piece:
    """The same shuffle, of another variable."""
    if isinstance(piece, NewIf):
        return replace(piece, yes=(_on(piece.yes[0], variable),))
    assert isinstance(piece, ChainLink)
    return ChainLink(variable, variable, piece.stage)


def _first_map(pieces: list[Piece], stop: int, variable: Identifier) -> int:
    """Where the maps begin that come straight before a place."""
    first = stop
    for index in reversed(range(stop)):
        match pieces[index]:
            case ChainLink(own, source, MapElements()) if own == source == variable:
                first = index
            case NewFunction() | CommentsOf():
                pass
            case _:
                break
    return first


def _last_statement(pieces: list[Piece], stop: int) -> Piece | None:
    earlier = [piece for piece in pieces[:stop] if not isinstance(piece, NewFunction | CommentsOf)]
    return earlier[-1] if earlier else None


def _has_records(pieces: list[Piece], place: int, variable: Identifier) -> bool:
    """Whether the dataset holds records, rows or names of files at a place."""
    match pieces[place : place + 1]:
        case [ChainLink(stage=MapElements(Formula(pattern)))] if pattern == NAME_AND_CONTENTS:
            return True
        case [ChainLink(stage=MapElements(function))] if function == READ_FILE:
            return True
    match _last_statement(pieces, place):
        case ChainLink(own, _, ExpandElements() | RepeatEpochs()):
            return own == variable
    return False


def _moved_into_helper(
    conversion: Conversion, plan: QueuePlan, scope: Scope, chunk: Chunk, place: int, shuffle: Piece
) -> bool:
    link, source = _movable_shuffle(shuffle), _last_statement(chunk.pieces, place)
    match source:
        case NewAssignment((target,), NewCall() as made) if link and target == link.variable:
            entry = _only_call(conversion, plan, scope, made)
        case _:
            return False
    if entry is None:
        return False
    helper, changes = entry.function, plan.changes[entry.function]
    returns = [jump for jump in helper.body.exits if isinstance(jump, ast.Return)]
    ends = [c for c in changes.chunks if [c.statement] == returns and c.pieces]
    if len(ends) != 1 or changes.parameters or not (variable := ends[0].variable):
        return False
    pieces, result = ends[0].pieces, returns[0].value
    first = _first_map(pieces, len(pieces), variable)
    is_returned = result is not None and changes.substitutes.get(result) == variable
    if not is_returned or not _has_records(pieces, first, variable):
        return False
    moved = _on(shuffle, variable)
    read = identifiers_in(moved) - {variable}
    missing = sorted(name for name in old_names_in([*read]) if not _is_same_in(entry, name))
    if any(not isinstance(name, OldName) for name in read) or missing[_MOST_NEW_PARAMETERS:]:
        return False
    if not all(_can_pass(entry, name, chunk.statement) for name in missing):
        return False
    if missing:
        changes.parameters, passing = _with_parameters(entry, made, missing)
        chunk.pieces[chunk.pieces.index(source)] = assign(target, passing)
    pieces.insert(first, moved)
    return True


def _only_call(conversion: Conversion, plan: QueuePlan, scope: Scope, made: NewCall) -> Call | None:
    """The call that this code stands for, if its helper is in this file and has no other."""
    for helper, sites in conversion.adapted.items():
        site, *others = sites
        if others or scope_of(site) is not scope or helper.module is not scope.module:
            continue
        if not isinstance(site, ast.Call) or has_unpacking(site) or helper not in plan.changes:
            continue
        entry, *rivals = conversion.program.calls.callees(site) or [None]
        is_plain = entry and not rivals and not entry.partial and not helper.decorators
        if is_plain and expression_of(site, plan.changes[scope]) == made:
            return entry
    return None


def _is_same_in(entry: Call, name: str) -> bool:
    """Whether the helper has the caller's variable, under the same name."""
    helper, caller = entry.function, scope_of(entry.site)
    if helper.owner_of(name) is caller.owner_of(name):
        return True
    match all_bindings(helper, name):
        case [ast.arg() as parameter]:
            is_self = name == helper.self_name and entry.skipped
            given = receiver(entry.site) if is_self else entry.argument_for(parameter)
            return isinstance(given, ast.Name) and last_name(given) == name
    return False


def _can_pass(entry: Call, name: str, statement: ast.stmt) -> bool:
    """Whether a variable surely has a value at the call, and its name is free in the helper."""
    helper, caller = entry.function, scope_of(entry.site)
    is_set = any(
        isinstance(binding, ast.arg) or dominates(binding, statement)
        for binding in caller.body.bindings.get(name, ())
    )
    is_taken = name in helper.body.bindings or any(n.id == name for n in names_in(helper.node))
    is_plain = isinstance(helper.node, ast.FunctionDef) and has_plain_header(helper)
    return is_set and is_plain and not is_taken and name != caller.self_name


def _with_parameters(entry: Call, made: NewCall, names: list[str]) -> tuple[ListChange, NewCall]:
    """New parameters after those that have no default, and the call that passes them."""
    helper, added = entry.function, tuple(map(OldName, names))
    place = sum(parameter not in helper.defaults for parameter in helper.positional)
    given, position = made.arguments, place - entry.skipped
    if any(isinstance(argument, Keyword) for argument in given[:position]):
        arguments = (*given, *(Keyword(name.id, name) for name in added))
    else:
        arguments = (*given[:position], *added, *given[position:])
    return ListChange(frozenset(), place, added), call(made.function, *arguments)
