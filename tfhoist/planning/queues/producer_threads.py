"""Find the Python thread that fills a queue, where it does nothing else with TensorFlow.

def produce(sess):
    for clip in clips():
        sess.run(put, {clip_input: clip})         the one run of the enqueue op
thread = Thread(target=produce, args=(sess,))     the one use of the function
thread.start()
"""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import calls_in
from tfhoist.analysis.pipelines.model import Items, Packed, Put, What
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_bindings, loads_of
from tfhoist.analysis.syntax.scopes import Scope, scope_of, source_order
from tfhoist.analysis.syntax.tree import (
    Loop,
    argument,
    call_taking,
    is_load,
    is_within,
    last_name,
    loops_around,
    method_called_on,
    parent,
    statement_of,
)
from tfhoist.catalog.model import SCALARS, Kind
from tfhoist.planning.legality.all_uses import all_uses
from tfhoist.planning.queues.placeholder_lists import placeholder_list, zipped_row
from tfhoist.planning.queues.thread_classes import thread_class
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal

_UNCHANGING = SCALARS | {Kind.NONE, Kind.EXTERNAL, Kind.TENSORFLOW, Kind.SETTING}


@dataclass
class ProducerThread:
    placeholders: list[ast.Call]
    run: ast.Call
    values: list[ast.expr]
    """What the run feeds to each placeholder."""
    thread: ast.Call
    target: ast.expr
    arguments: dict[ast.arg, ast.expr]
    needless: list[ast.stmt]
    """The statements that make, start and join the thread, and close the queue."""
    listed: ast.expr | None = None
    """A list of the placeholders that the feed zips with its one value. The list stays."""
    is_repeated: bool = False
    """The thread calls the function again whenever it returns."""

    @property
    def function(self) -> Scope:
        return scope_of(self.run)

    def accounts_for(self, node: ast.AST) -> bool:
        """Whether a use of the queue goes with the thread."""
        is_value = any(is_within(node, value) for value in self.values)
        return not is_value and any(is_within(node, code) for code in (self.run, *self.needless))


def producer_thread(program: Program, put: Put) -> ProducerThread:
    try:
        if put.has_runner or len(put.queues) != 1 or "names" in put.queues[0].args:
            raise Incomplete(put.node, "has a QueueRunner, named components or a choice of queues")
        listed = placeholder_list(program, put)
        placeholders = [] if listed else _placeholders(put)
        run, feed = _only_run(program, put)
        if listed:
            row, feeding = zipped_row(program, put, listed, feed)
            values = [row]
        else:
            values, feeding = _fed_values(program, put, placeholders, feed), []
        _check_only_produces(run)
        if own := thread_class(program, scope_of(run)):
            thread, target, needless = own
        else:
            thread, target = _only_thread(program, run)
            needless = [*_thread_statements(thread), *_closing(program, put, scope_of(run))]
        needless = [*feeding, *needless]
        if any(_is_joined_in(loop, needless) for loop in _own_loops(put, thread)):
            raise Incomplete(thread, "starts the function again in each pass of a loop")
        arguments = _arguments(scope_of(run), thread)
    except Incomplete as gap:
        raise Refusal(
            "queue-fed-from-python",
            f"{located(put.node)} is fed from Python, and tfhoist can turn that into "
            "`Dataset.from_generator` only where one thread function feeds its placeholders. "
            f"Here {located(gap.node)} {gap}",
        ) from None
    return ProducerThread(
        placeholders, run, values, thread, target, arguments, needless, listed, bool(own)
    )


def _placeholders(put: Put) -> list[ast.Call]:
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


def _final_uses(program: Program, source: ast.AST) -> list[ast.AST]:
    try:
        carriers = program.complete.carriers([source])
    except Incomplete as gap:
        raise Incomplete(gap.node, "is passed to more places than tfhoist follows") from None
    uses = [node for node in carriers if not isinstance(parent(node), ast.Assign)]
    return sorted(uses, key=source_order)


def _only_run(program: Program, put: Put) -> tuple[ast.Call, ast.expr]:
    # `self.enqueue = queue.enqueue(...)` gives the op the name of the method.
    uses = [use for use in _final_uses(program, put.node) if parent(use) is not put.node]
    if len(uses) != 1:
        raise Incomplete(uses[1] if uses else put.node, "is not run in exactly one place")
    call = call_taking(uses[0]) or method_called_on(uses[0])
    run = program.runs.at(call) if call else None
    if not run or run.fetches is not uses[0] or not isinstance(parent(run.call), ast.Expr):
        raise Incomplete(uses[0], "is not run by a statement of its own")
    count = len(run.call.args) + len(run.call.keywords)
    if run.feed is None or count > 2:
        raise Incomplete(run.call, "is given more than a `feed_dict` that is written out")
    return run.call, run.feed


def _fed_values(
    program: Program, put: Put, placeholders: list[ast.Call], feed: ast.expr
) -> list[ast.expr]:
    if not isinstance(feed, ast.Dict):
        raise Incomplete(feed, "is not a `feed_dict` that is written out")
    values = [_fed_value(program, put, placeholder, feed) for placeholder in placeholders]
    if len(values) != len(feed.keys):
        raise Incomplete(feed, "feeds more than the queue's placeholders")
    return values


def _fed_value(program: Program, put: Put, placeholder: ast.Call, feed: ast.Dict) -> ast.expr:
    """A placeholder may stand in the feed and, for the queue, in lists."""
    value = None
    for use in _final_uses(program, placeholder):
        if use in feed.keys:
            value = feed.values[feed.keys.index(use)]
        elif use is not feed and scope_of(use) is not put.frame.scope:
            raise Incomplete(use, "uses a placeholder of the queue too")
    if value is None:
        raise Incomplete(placeholder, "is not in the `feed_dict`")
    return value


def _check_only_produces(run: ast.Call) -> None:
    function = scope_of(run)
    is_plain = isinstance(function.node, ast.FunctionDef) and not function.decorators
    if not is_plain or function.body.yields or function.body.results:
        raise Incomplete(run, "does not stand in a function that only produces")


def _only_thread(program: Program, run: ast.Call) -> tuple[ast.Call, ast.expr]:
    function = scope_of(run)
    uses = program.complete.possible_sites(function)
    thread = call_taking(uses[0]) if len(uses) == 1 else None
    is_complete = not program.calls.is_cut_short(function)
    if thread and is_complete and argument(thread, 1, "target") is uses[0]:
        assert isinstance(uses[0], ast.expr)
        if {target.ref for target in program.results.targets(thread)} == {"threading.Thread"}:
            return thread, uses[0]
    raise Incomplete(run, f"stands in `{function.name}`, which is not just the target of a thread")


def _arguments(function: Scope, thread: ast.Call) -> dict[ast.arg, ast.expr]:
    given = argument(thread, 3, "args") or ast.Tuple([])
    parameters = function.positional[1:] if function.self_name else function.positional
    is_listed = isinstance(given, ast.Tuple | ast.List) and not argument(thread, 4, "kwargs")
    values = getattr(given, "elts", [])
    if not is_listed or len(values) > len(parameters):
        raise Incomplete(thread, "does not list its arguments")
    return dict(zip(parameters, values, strict=False))


def _thread_statements(thread: ast.Call) -> list[ast.stmt]:
    above, found = parent(thread), [statement_of(thread)]
    uses: list[ast.AST] = [thread]
    if isinstance(above, ast.Assign) and [type(target) for target in above.targets] == [ast.Name]:
        uses = [*loads_of(above.targets[0])]
    for use in uses:
        match statement := statement_of(use):
            case ast.Expr(ast.Call(ast.Attribute(owner, "start" | "join" | "setDaemon"))):
                is_needless = owner is use
            case ast.Expr(ast.Call(ast.Attribute(_, "append"), [added])):
                is_needless = added is use and use is not thread
            case ast.Assign([ast.Attribute(owner, "daemon")]):
                is_needless = owner is use
            case _:
                is_needless = False
        if not is_needless:
            raise Incomplete(use, "is used for more than starting and joining the thread")
        found.append(statement)
    return found


def _own_loops(put: Put, thread: ast.Call) -> list[Loop]:
    return [loop for loop in loops_around(thread) if not is_within(put.node, loop)]


def _is_joined_in(loop: Loop, statements: list[ast.stmt]) -> bool:
    calls = [s.value for s in statements if isinstance(s, ast.Expr) and is_within(s, loop)]
    return any(isinstance(call, ast.Call) and last_name(call.func) == "join" for call in calls)


def may_start_again(put: Put, producer: ProducerThread) -> bool:
    """Whether one queue may get several runs of the function, where a dataset gets one."""
    is_beside = scope_of(producer.thread) is put.frame.scope
    return not is_beside or bool(_own_loops(put, producer.thread))


def _closing(program: Program, put: Put, function: Scope) -> list[ast.stmt]:
    """A last `sess.run(queue.close())`. The end of a generator says the same."""
    assert isinstance(function.node, ast.FunctionDef)
    match last := function.node.body[-1]:
        case ast.Expr(ast.Call(args=[ast.Call(ast.Attribute(queue, "close"), [], [])]) as run):
            if program.runs.at(run) and queue in all_uses(program, [put.queues[0].node]):
                return [last]
    return []


def shared_state(program: Program, producer: ProducerThread) -> ast.AST | None:
    """The first thing by which the producer may notice that it now runs at another time."""
    function = producer.function
    found: list[ast.AST] = []
    for call in calls_in(function):
        behaviour = program.symbols.behaviour(call)
        if not behaviour or not behaviour.pure:
            found.append(call)
    for node in ast.walk(function.node):
        is_store = isinstance(node, ast.Attribute | ast.Subscript) and not is_load(node)
        if is_store or isinstance(node, ast.Global | ast.Nonlocal | ast.AugAssign):
            found.append(node)
    for name, loads in function.body.loads.items():
        owner = function.owner_of(name)
        given = [value for p, value in producer.arguments.items() if p.arg == name]
        if owner is function and not any(p.arg == name for p in function.parameters):
            continue
        is_fixed = len(all_bindings(owner, name)) <= 1
        for load in loads:
            if not is_fixed or not program.values.kinds(given[0] if given else load) <= _UNCHANGING:
                found.append(load)
    own = [node for node in found if not producer.accounts_for(node)]
    return min(own, key=source_order, default=None)
