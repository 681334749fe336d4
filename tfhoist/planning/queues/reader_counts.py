"""A helper that was called once for each reader is called once, and told how many they are.

    copies = [source.read(files) for _ in range(count)]   ->   source.read(files, num_readers=count)

It then reads that many files side by side, and parses on as many threads.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Frame, Put, Step, Take, parts_of
from tfhoist.analysis.syntax.tree import has_unpacking, is_within
from tfhoist.planning.queues.code import ONE, Keyword, is_dotted, old_names_in
from tfhoist.planning.queues.conversion import Choice
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.legality import extra_loops, site_in
from tfhoist.planning.queues.plan import ListChange
from tfhoist.planning.queues.signatures import has_plain_header


def put_of_copies(take: Take) -> Put | None:
    """The put whose threads each have a reader of their own for this read."""
    readers = parts_of(take.reader)
    for put in take.puts if readers else ():
        is_listed = put.repeat and is_within(site_in(put.frame, readers[0]), put.repeat.element)
        if put.threads and (is_listed or extra_loops(readers[0], take.queues[0])):
            return put
    return None


def pass_reader_count(caller: Draft, callee: Draft, step: Step) -> None:
    """Give the helper a parameter for it, unless it has a name for the number already."""
    conversion, function, call = caller.conversion, callee.scope.node, callee.frame.call
    reads = [take for take in conversion.pipeline.takes if take.frame.scope is callee.scope]
    if not any(_needs_count(Draft(conversion, take.frame), take) for take in reads):
        return
    site = call.site if call else None
    is_plain = isinstance(site, ast.Call) and not has_unpacking(site)
    is_free = isinstance(function, ast.FunctionDef) and not function.args.vararg
    is_free = is_free and has_plain_header(callee.scope) and not callee.changes.parameters
    if not (is_plain and is_free and conversion.chooses(Choice.PASS_READER_COUNT)):
        return
    assert isinstance(site, ast.Call)
    name = callee.local("num_readers", "reader_count")
    callee.changes.parameters = ListChange(frozenset(), appended=(Keyword(name, ONE),))
    conversion.reader_counts[callee.frame] = name
    conversion.adapt(callee.frame)
    put = _own_put(callee.frame, reads)
    if put and put.threads:
        given = (Keyword(name, caller.spell(put.threads, step, put)),)
        caller.changes.arguments[site] = ListChange(frozenset(), appended=given)


def _own_put(frame: Frame, reads: list[Take]) -> Put | None:
    return next(filter(None, (put_of_copies(take) for take in reads if take.frame is frame)), None)


def _needs_count(helper: Draft, take: Take) -> bool:
    put = put_of_copies(take)
    if not put or not put.threads or helper.frame in put.frame.lineage():
        return False
    count = helper.try_spell(put.threads, take.step)
    if count == ONE:
        return False
    is_own = count and is_dotted(count) and old_names_in(count) <= helper.scope.body.loads.keys()
    return not is_own or any(helper.scope.owner_of(n).outer is None for n in old_names_in(count))
