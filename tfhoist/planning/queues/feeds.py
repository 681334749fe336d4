"""The runs of an enqueue op, and what each feeds to the queue's placeholders."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.model import Items, Packed, Put, What
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of, source_order
from tfhoist.analysis.syntax.tree import (
    argument,
    assigned_value,
    block_of,
    call_taking,
    is_called,
    is_within,
    method_called_on,
    parent,
    statement_of,
)
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.placeholder_lists import zipped_row
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal


class FedRun(NamedTuple):
    run: ast.Call
    values: list[ast.expr]
    """One for each placeholder, or the one row that a list of them is zipped with."""
    making: list[ast.stmt]
    """The statement that only makes the `feed_dict`, if there is one."""


def fed_from_python(put: Put, gap: Incomplete) -> Refusal:
    return Refusal(
        "queue-fed-from-python",
        f"{located(put.node)} is fed from Python, and tfhoist can turn that into "
        "`Dataset.from_generator` only where one thread function feeds its placeholders. "
        f"Here {located(gap.node)} {gap}",
    )


def feeds_of(
    program: Program, put: Put, listed: ast.expr | None, placeholders: list[ast.Call]
) -> list[FedRun]:
    # `self.enqueue = queue.enqueue(...)` gives the op the name of a method, but no op is called.
    uses = [use for use in final_uses(program, put.node) if not is_called(use)]
    others = [use for use in uses if scope_of(use) is not scope_of(uses[0])]
    if not uses or others:
        raise Incomplete(others[0] if others else put.node, "is not run by exactly one function")
    runs = [_run_of(program, use) for use in uses]
    made = [_made_just_before(given) for _, given in runs]
    dicts = [feed for feed, _ in made]
    found = []
    for (run, _), (feed, making) in zip(runs, made, strict=True):
        if listed:
            values = [zipped_row(program, put, listed, feed)]
        else:
            values = _fed_values(program, placeholders, feed)
        found.append(FedRun(run, values, making))
    for placeholder in placeholders:
        for use in final_uses(program, placeholder):
            is_fed = any(is_within(use, feed) for feed in dicts) or any(use is g for _, g in runs)
            if not is_fed and scope_of(use) is not put.frame.scope:
                raise Incomplete(use, "uses a placeholder of the queue too")
    return found


def final_uses(program: Program, source: ast.AST) -> list[ast.AST]:
    try:
        carriers = program.complete.carriers([source])
    except Incomplete as gap:
        raise Incomplete(gap.node, "is passed to more places than tfhoist follows") from None
    uses: list[ast.AST] = []
    for node in carriers:
        if parameter := _parameter_in_thread(program, node):
            uses += [use for load in loads_of(parameter) for use in final_uses(program, load)]
        elif not isinstance(parent(node), ast.Assign) and not _started_with(program, node):
            uses.append(node)
    return sorted(set(uses), key=source_order)


def _started_with(program: Program, listed: ast.AST) -> Scope | None:
    """The one function that a thread calls with these `args`."""
    thread = call_taking(listed) if isinstance(listed, ast.Tuple | ast.List) else None
    target = argument(thread, 1, "target") if thread else None
    if not thread or not target or argument(thread, 3, "args") is not listed:
        return None
    if {value.ref for value in program.results.targets(thread)} != {"threading.Thread"}:
        return None
    value, *others = program.values.of(target) or [None]
    is_function = value and not others and value.kind in (Kind.FUNCTION, Kind.METHOD)
    return value.ref if value and is_function else None


def _parameter_in_thread(program: Program, given: ast.AST) -> ast.arg | None:
    listed = parent(given)
    function = _started_with(program, listed)
    if not function or not isinstance(listed, ast.Tuple | ast.List):
        return None
    parameters = function.positional[1:] if function.self_name else function.positional
    pairs = zip(parameters, listed.elts, strict=False)
    return next((parameter for parameter, value in pairs if value is given), None)


def _run_of(program: Program, use: ast.AST) -> tuple[ast.Call, ast.expr]:
    call = call_taking(use) or method_called_on(use)
    run = program.runs.at(call) if call else None
    if not run or run.fetches is not use or not isinstance(parent(run.call), ast.Expr):
        raise Incomplete(use, "is not run by a statement of its own")
    count = len(run.call.args) + len(run.call.keywords)
    if run.feed is None or count > 2:
        raise Incomplete(run.call, "is given more than a `feed_dict` that is written out")
    return run.call, run.feed


def _made_just_before(feed: ast.expr) -> tuple[ast.expr, list[ast.stmt]]:
    binding = sole_binding(feed) if isinstance(feed, ast.Name) else None
    if binding is None or isinstance(binding, ast.arg):
        return feed, []
    making, run = statement_of(binding), statement_of(feed)
    block = block_of(run)
    is_next = block[: block.index(run)][-1:] == [making]
    is_lone = isinstance(making, ast.Assign) and making.targets == [binding]
    if is_next and is_lone and [*loads_of(binding)] == [feed]:
        return assigned_value(binding) or feed, [making]
    return feed, []


def _fed_values(program: Program, placeholders: list[ast.Call], feed: ast.expr) -> list[ast.expr]:
    if not isinstance(feed, ast.Dict):
        raise Incomplete(feed, "is not a `feed_dict` that is written out")
    values = []
    for placeholder in placeholders:
        uses = final_uses(program, placeholder)
        fed = [value for key, value in zip(feed.keys, feed.values, strict=True) if key in uses]
        if len(fed) != 1:
            raise Incomplete(placeholder, "is not in the `feed_dict` just once")
        values += fed
    if len(values) != len(feed.keys):
        raise Incomplete(feed, "feeds more than the queue's placeholders")
    return values


def placeholders_of(put: Put) -> list[ast.Call]:
    given = put.tensors.original if isinstance(put.tensors, Packed) else put.tensors
    items = given.items if isinstance(given, Items) and not given.is_open else [given]
    found = []
    for item in items:
        marks = item.marks if item and item.frame is put.frame else frozenset()
        own = [m.node for m in marks if m.what is What.FED and item and m.node is item.node]
        if not own or not isinstance(parent(own[0]), ast.Assign):
            raise Incomplete(
                put.node, "enqueues something other than placeholders with a variable each"
            )
        assert isinstance(own[0], ast.Call)
        found.append(own[0])
    return found
