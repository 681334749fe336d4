"""Find the Python thread that fills a queue, where it does nothing else with TensorFlow.

def produce(sess):
    for clip in clips():
        sess.run(put, {clip_input: clip})         the runs of the enqueue op
thread = Thread(target=produce, args=(sess,))     the one use of the function
thread.start()
"""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import calls_in
from tfhoist.analysis.pipelines.model import Put
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.scopes import Scope, scope_of, source_order
from tfhoist.analysis.syntax.tree import (
    Loop,
    argument,
    call_taking,
    is_load,
    is_within,
    last_name,
    loops_around,
    parent,
    statement_of,
)
from tfhoist.catalog.model import SCALARS, Kind
from tfhoist.planning.legality.all_uses import all_uses
from tfhoist.planning.queues.feeds import FedRun, fed_from_python, feeds_of, placeholders_of
from tfhoist.planning.queues.placeholder_lists import placeholder_list
from tfhoist.planning.queues.riders import Rider
from tfhoist.planning.queues.thread_classes import thread_class

_THREAD_UPKEEP = ("start", "join", "setDaemon", "isDaemon")
_UNCHANGING = SCALARS | {Kind.NONE, Kind.EXTERNAL, Kind.TENSORFLOW, Kind.SETTING}


@dataclass
class ProducerThread:
    placeholders: list[ast.Call]
    feeds: list[FedRun]
    thread: ast.Call
    target: ast.expr
    arguments: dict[ast.arg, ast.expr]
    needless: list[ast.stmt]
    """The statements that make, start and join the thread, and close the queue."""
    joins: list[ast.Call]
    """A Coordinator's, of this thread alone."""
    listed: ast.expr | None = None
    """A list of the placeholders, which each feed zips with its one value."""
    is_repeated: bool = False
    """The thread calls the function again whenever it returns."""

    @property
    def function(self) -> Scope:
        return scope_of(self.feeds[0].run)

    def accounts_for(self, node: ast.AST) -> bool:
        """Whether a use of the queue goes with the thread."""
        is_value = any(is_within(node, value) for feed in self.feeds for value in feed.values)
        going = (*(feed.run for feed in self.feeds), *self.needless)
        return not is_value and any(is_within(node, code) for code in going)


def producer_thread(program: Program, put: Put, rider: Rider | None) -> ProducerThread:
    try:
        if put.has_runner or len(put.queues) != 1 or "names" in put.queues[0].args:
            raise Incomplete(put.node, "has a QueueRunner, named components or a choice of queues")
        listed = placeholder_list(program, put)
        placeholders = [] if listed else placeholders_of(put)
        feeds = feeds_of(program, put, listed, placeholders)
        run, function = feeds[0].run, scope_of(feeds[0].run)
        riding = [*rider.feeds.values()] if rider else []
        _check_only_produces(program, [*feeds, *riding])
        if own := thread_class(program, function):
            thread, target, needless = own
        else:
            thread, target = _only_thread(program, run)
            needless = [*_thread_statements(program, thread), *_closing(program, put, function)]
        needless = [*(statement for feed in feeds for statement in feed.making), *needless]
        needless += [_with_its_guard(feed.run, rider) for feed in riding if rider]
        joins = (
            [] if own else [*filter(None, map(_coordinated_join, _thread_uses(program, thread)))]
        )
        ends = [*needless, *map(statement_of, joins)]
        if any(_is_joined_in(loop, ends) for loop in _own_loops(put, thread)):
            raise Incomplete(thread, "starts the function again in each pass of a loop")
        arguments = _arguments(function, thread)
    except Incomplete as gap:
        raise fed_from_python(put, gap) from None
    return ProducerThread(
        placeholders, feeds, thread, target, arguments, needless, joins, listed, bool(own)
    )


def _with_its_guard(run: ast.Call, rider: Rider) -> ast.stmt:
    statement = statement_of(run)
    return statement_of(parent(statement)) if rider.guard else statement


def _check_only_produces(program: Program, feeds: list[FedRun]) -> None:
    function = scope_of(feeds[0].run)
    is_plain = isinstance(function.node, ast.FunctionDef) and not function.decorators
    if not is_plain or function.body.yields or function.body.results:
        raise Incomplete(feeds[0].run, "does not stand in a function that only produces")
    # A generator runs inside a step, which would wait for it while it waits for another queue.
    for call in calls_in(function):
        run = program.runs.at(call)
        if run and run.feed and all(call is not feed.run for feed in feeds):
            raise Incomplete(call, "is fed by the same thread, and not plainly in step with it")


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
    is_spread = any(isinstance(value, ast.Starred) for value in values)
    if not is_listed or is_spread or len(values) > len(parameters):
        raise Incomplete(thread, "does not list its arguments")
    return dict(zip(parameters, values, strict=False))


def _thread_uses(program: Program, thread: ast.Call) -> list[ast.AST]:
    match parent(thread):
        case ast.Assign([ast.Name() | ast.Attribute() as holder]):
            return program.calls.reads_of(holder)
    return [thread]


def _coordinated_join(use: ast.AST) -> ast.Call | None:
    """The `coord.join([thread])`, which stays for the errors that it raises."""
    match statement_of(use):
        case ast.Expr(ast.Call(ast.Attribute(_, "join"), [ast.List([only])]) as join):
            return join if only is use else None
    return None


def _thread_statements(program: Program, thread: ast.Call) -> list[ast.stmt]:
    found = [statement_of(thread)]
    for use in _thread_uses(program, thread):
        match statement := statement_of(use):
            case _ if _coordinated_join(use):
                continue
            case ast.Expr(ast.Call(ast.Attribute(owner, name))) if name in _THREAD_UPKEEP:
                is_needless = owner is use
            case ast.Expr(ast.Call(ast.Attribute(_, "append" | "register_thread"), [added])):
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
