"""A producer of the files that match a pattern, as `Dataset.list_files`.

files = tf.train.match_filenames_once(pattern)    ->    tf.data.Dataset.list_files(pattern)
tf.train.string_input_producer(files)
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.pipelines.model import Queue, parts_of
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    assigned_value,
    has_unpacking,
    literal,
    statement_of,
)
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain, is_in_graph
from tfhoist.planning.queues.code import Code
from tfhoist.planning.queues.plan import CommentsOf, Piece
from tfhoist.planning.queues.stages import ListFiles


def listing_stages(chain: Chain, queue: Queue, is_shuffled: Code) -> list[Piece]:
    """None, unless the producer is all that uses the result of a `match_filenames_once`."""
    draft, conversion, names = chain.draft, chain.conversion, queue.args.get("string_tensor")
    given = draft.node_for(names, chain.step) if names else None
    holder = sole_binding(given) if given else None
    is_own = holder and scope_of(holder) is draft.scope
    is_held = holder and is_own and draft.program.calls.uses(holder) == [given]
    listing = assigned_value(holder) if holder and is_held else given
    if not isinstance(listing, ast.Call) or has_unpacking(listing):
        return []
    pattern = argument(listing, 0, "pattern")
    if not pattern or tensorflow_name(draft.program, listing) != "match_filenames_once":
        return []
    value, lines = draft.frame.values[pattern], list[Piece]()
    is_in_place = not is_held or literal(pattern) is not ...
    code = draft.code(pattern) if is_in_place else draft.try_spell(value, chain.step)
    if not code or getattr(statement_of(listing), "targets", [])[1:]:
        return []
    if conversion.release.prefers_contrib(queues.FIRST_WITH_SHUFFLED_LISTING):
        return []
    if is_held:
        draft.drop(statement_of(listing))
        lines.append(CommentsOf(statement_of(listing)))
    if not is_in_graph(value) and _may_list_late(chain, queue):
        conversion.late_listings.add(listing)
    return [*lines, chain.start(ListFiles(code, is_shuffled))]


def _may_list_late(chain: Chain, queue: Queue) -> bool:
    """A one-shot iterator lists the files at the first step, and not as the session starts.

    Any program may write a text or an image that matches by then, but records take a writer.
    """
    program, home = chain.draft.program, chain.conversion.home
    readers = [parts_of(take.reader) for take in queue.takes]
    are_records = all({reader.name for reader in each} == {"TFRecordReader"} for each in readers)
    return are_records and not any(
        module.mentions(word)
        for module in program.project.companions(home)
        for word in ("TFRecordWriter", "chdir")
    )
