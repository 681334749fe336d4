"""Say in one line what the stages of a finished chain say in several.

    dataset = Dataset.from_tensor_slices(files)         dataset = TFRecordDataset(files)
    dataset = dataset.repeat(2)                    ->   dataset = dataset.repeat(2)
    dataset = dataset.flat_map(TFRecordDataset)

Each rule gives the same elements in the same order.
"""

from __future__ import annotations

from dataclasses import replace

from tfhoist.planning.queues.code import (
    ONE,
    Code,
    Formula,
    Identifier,
    ListOf,
    Member,
    NewCall,
    NewName,
    OldName,
    TensorFlowName,
    TupleOf,
    call,
    fragments_in,
    identifiers_in,
)
from tfhoist.planning.queues.plan import (
    ChainLink,
    CommentsOf,
    NewAssignment,
    NewFunction,
    NewIf,
    NewReturn,
    Piece,
    QueuePlan,
    assign,
)
from tfhoist.planning.queues.readers import NAME_AND_CONTENTS, READ_FILE, RECORDS_OF_FILE
from tfhoist.planning.queues.stages import (
    ExpandElements,
    MapElements,
    RepeatEpochs,
    ShuffleBuffer,
    SliceRows,
)

_READ_FILES = {
    TensorFlowName(f"data.{name}Dataset") for name in ("TFRecord", "TextLine", "FixedLengthRecord")
}


def join_chunks(plan: QueuePlan) -> None:
    """Chunks at one place are printed as one."""
    for changes in plan.changes.values():
        for chunk, following in zip(changes.chunks, changes.chunks[1:], strict=False):
            places = [(c.statement, c.is_after, c.is_else) for c in (chunk, following)]
            if places[0] == places[1]:
                following.pieces[:0], chunk.pieces = chunk.pieces, []


def shorten_chains(plan: QueuePlan) -> None:
    for scope, changes in plan.changes.items():
        filename = NewName(scope, ("filename", 0), ("filename", "path", "file_path"))
        for chunk in changes.chunks:
            pieces = chunk.pieces
            _drop_single_repeat(pieces)
            _open_files_directly(pieces)
            _slice_lone_column(pieces)
            _read_in_mapped_function(pieces, filename)
            _skip_alias(pieces)


def _chain_from(pieces: list[Piece], first: int) -> list[tuple[int, ChainLink]]:
    """A link, and those that go on from it with only comments and definitions between them."""
    found: list[tuple[int, ChainLink]] = []
    for index, piece in enumerate(pieces[first:], first):
        if isinstance(piece, ChainLink) and (
            not found or piece.source == piece.variable == found[0][1].variable
        ):
            found.append((index, piece))
        elif not found or not isinstance(piece, CommentsOf | NewFunction):
            break
    return found


def _chains(pieces: list[Piece]) -> list[list[tuple[int, ChainLink]]]:
    return [chain for first in range(len(pieces)) if (chain := _chain_from(pieces, first))]


def _definition(pieces: list[Piece], link: ChainLink) -> NewFunction | None:
    """The new function that a link maps, if nothing else calls it."""
    name = link.stage.function if isinstance(link.stage, MapElements) else None
    found = [piece for piece in pieces if isinstance(piece, NewFunction) and piece.name == name]
    return found[0] if found and [*fragments_in(pieces)].count(found[0].name) == 2 else None


def _drop_single_repeat(pieces: list[Piece]) -> None:
    for piece in list(pieces):
        match piece:
            case ChainLink(variable, source, RepeatEpochs(count)) if count == ONE:
                if source == variable:
                    pieces.remove(piece)


def _open_files_directly(pieces: list[Piece]) -> None:
    for (first, head), *rest in _chains(pieces):
        later = [(index, link) for index, link in rest if not isinstance(link.stage, RepeatEpochs)]
        match head.stage, later and later[0][1].stage:
            case SliceRows(files), ExpandElements(opener, None):
                if records := _records_of(files, opener):
                    pieces[first] = assign(head.variable, records)
                    del pieces[later[0][0]]
                    return _open_files_directly(pieces)
    return None


def _records_of(files: Code, opener: Code) -> Code | None:
    if opener in _READ_FILES:
        return call(opener, files)
    if not isinstance(opener, Formula) or opener.pattern != RECORDS_OF_FILE:
        return None
    match dict(opener.parts)["records"], files:
        case NewCall(reader, (_, *options)), _ if reader in _READ_FILES:
            return call(reader, files, *options)
        # Each file has a header of its own.
        case NewCall(Member(NewCall(reader, (_,)), "skip"), header), ListOf((_,)):
            return NewCall(Member(call(reader, files), "skip"), header)
    return None


def _slice_lone_column(pieces: list[Piece]) -> None:
    """A mapped function is given a lone column alike, in a tuple or not."""
    for first, head in enumerate(pieces):
        match head:
            case ChainLink(variable, _, SliceRows(TupleOf((column,)))):
                later = [
                    piece
                    for piece in pieces[first + 1 :]
                    if variable in identifiers_in(piece) and not _only_reorders(piece, variable)
                ]
            case _:
                continue
        match later:
            case [ChainLink(own, source, MapElements()) as link, *_] if own == source == variable:
                pieces[first] = replace(head, stage=SliceRows(column))
                match function := _definition(pieces, link):
                    case NewFunction(_, (given,), (NewReturn(result),)) if result == given:
                        pieces.remove(link)
                        pieces.remove(function)
                return


def _only_reorders(piece: Piece, variable: Identifier) -> bool:
    match piece:
        case NewIf(_, yes, no):
            return all(_only_reorders(inner, variable) for inner in (*yes, *no))
        case ChainLink(own, source, RepeatEpochs() | ShuffleBuffer()):
            return own == source == variable
    return False


def _read_in_mapped_function(pieces: list[Piece], filename: Identifier) -> None:
    """The function that decodes a whole file reads it too, and so in as many threads."""
    for (first, head), *rest in _chains(pieces):
        function = _definition(pieces, rest[0][1]) if rest else None
        if not function or not isinstance(head.stage, MapElements):
            continue
        reading = head.stage.function
        has_key = isinstance(reading, Formula) and reading.pattern == NAME_AND_CONTENTS
        given, others = function.parameters[: 1 + has_key], function.parameters[1 + has_key :]
        is_named = all(isinstance(name, OldName | NewName) for name in given)
        is_free = has_key or filename not in identifiers_in(function)
        if (has_key or reading == READ_FILE) and is_named and is_free:
            name = given[0] if has_key else filename
            body = (assign(given[-1], call(READ_FILE, name)), *function.body)
            pieces[rest[0][0]] = replace(rest[0][1], source=head.source)
            pieces[pieces.index(function)] = NewFunction(function.name, (name, *others), body)
            del pieces[first]
            return


def _skip_alias(pieces: list[Piece]) -> None:
    """`dataset = self.dataset` need not stand before `dataset = dataset.batch(size)`."""
    match [piece for piece in pieces if not isinstance(piece, NewFunction)]:
        case [NewAssignment((alias,), Member() as source) as first, ChainLink() as link, *_]:
            if alias == link.source == link.variable and alias not in identifiers_in(link.stage):
                pieces[pieces.index(link)] = replace(link, source=source)
                pieces.remove(first)
