"""Move the links of each chain down to the next one, so that a chain reads as a whole.

dataset = Dataset.from_tensor_slices(files)         size = 2 * count
size = 2 * count                               ->   dataset = Dataset.from_tensor_slices(files)
dataset = dataset.batch(size)                       dataset = dataset.batch(size)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.syntax.tree import Position, block_of, end, last_name, names_in, parent, start
from tfhoist.planning.queues.code import (
    Code,
    Member,
    NewCall,
    OldName,
    TensorFlowName,
    UserCode,
    fragments_in,
    identifiers_in,
    old_names_in,
)
from tfhoist.planning.queues.draft import Draft, inner_statements
from tfhoist.planning.queues.plan import Chunk, NewFunction


def gather_chains(draft: Draft) -> None:
    chunks = draft.changes.chunks
    chunks.sort(key=_position)
    for index in reversed(range(len(chunks))):
        chunk = chunks[index]
        later = next((other for other in chunks[index + 1 :] if _needs(other, chunk)), None)
        if later and _can_sink(draft, chunk, later):
            later.pieces[:0] = chunk.pieces
            del chunks[index]


def _position(chunk: Chunk) -> Position:
    return end(chunk.statement) if chunk.is_after else start(chunk.statement)


def _needs(later: Chunk, chunk: Chunk) -> bool:
    return later.variable == chunk.variable or chunk.variable in identifiers_in(later.pieces)


def _can_sink(draft: Draft, chunk: Chunk, later: Chunk) -> bool:
    if (chunk.statement, chunk.is_after) == (later.statement, later.is_after):
        return False
    is_level = _block(draft, chunk.statement) is _block(draft, later.statement)
    if chunk.is_after or later.is_else or not is_level or not draft.is_dropped(chunk.statement):
        return False
    package = (draft.program.releases.v1_spelling(chunk.statement) or "").partition(".")[0]
    needed = old_names_in(chunk.pieces) - {package}
    passed = list(_staying(draft, start(chunk.statement), _position(later)))
    if passed and _calls_user_code(chunk, package):
        return False
    return not any(_may_change(statement, needed) for statement in passed)


def _has_call(code: ast.AST) -> bool:
    return any(isinstance(node, ast.Call) for node in ast.walk(code))


def _may_change(statement: ast.stmt, names: set[str]) -> bool:
    changed: list[ast.AST] = [statement]
    if isinstance(statement, ast.Assign) and not _has_call(statement):
        changed = [*statement.targets]
    return any(name.id in names for node in changed for name in names_in(node))


def _calls_user_code(chunk: Chunk, package: str) -> bool:
    links = [piece for piece in chunk.pieces if not isinstance(piece, NewFunction)]
    for fragment in fragments_in(links):
        if isinstance(fragment, NewCall) and not _is_harmless(fragment.function, package):
            return True
        if isinstance(fragment, UserCode) and _has_call(fragment.node):
            return True
    return False


def _is_harmless(function: Code, package: str) -> bool:
    while isinstance(function, Member | NewCall):
        function = function.owner if isinstance(function, Member) else function.function
    if isinstance(function, OldName):
        return function.id in (package, "len", "list", "tuple")
    return isinstance(function, TensorFlowName)


def _block(draft: Draft, statement: ast.AST) -> list[ast.stmt]:
    """The block that holds a statement, apart from name scopes and the like."""
    while isinstance(above := parent(statement), ast.With) and draft.is_transparent(above):
        contexts = [item.context_expr for item in above.items]
        if any(
            last_name(getattr(context, "func", context)) == "as_default" for context in contexts
        ):
            break
        statement = above
    return block_of(statement)


def _staying(draft: Draft, first: Position, last: Position) -> Iterator[ast.stmt]:
    for step in draft.frame.steps.values():
        statement = step.statement
        is_between = first <= start(statement) and end(statement) <= last
        if is_between and not inner_statements(statement) and not draft.is_dropped(statement):
            yield statement
