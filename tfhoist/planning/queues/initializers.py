"""Who runs the initializer of an iterator that captures a table, a Variable or a file pattern.

Queues begin to work in `start_queue_runners`, so that is where their iterator has to start:

    threads = tf.train.start_queue_runners(sess, coord)    ->    sess.run(iterator.initializer)

A monitored session makes that call itself, but it also initialises the tables, and takes the
iterator with them. Where neither is in view, the iterator poses as a queue runner.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import (
    calls_in,
    tensorflow_calls,
    tensorflow_name,
)
from tfhoist.analysis.pipelines.model import Event, What
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads, sole_binding
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    argument,
    assigned_value,
    block_of,
    dominates,
    has_unpacking,
    last_name,
    literal,
    loops_around,
    parent,
    receiver,
    statement_of,
)
from tfhoist.catalog import queues
from tfhoist.planning.legality.all_uses import all_uses
from tfhoist.planning.queues.code import Code, LiteralValue, Member, OldName, method_call
from tfhoist.planning.queues.runner_starts import start_at_most_once, starts_beside
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal

INITIALIZERS = LiteralValue("iterator_initializers")
"""The collection for iterators that the session cannot name."""


class InitializedBy(Enum):
    NOBODY = auto()
    """The iterator is one-shot."""
    TABLES = auto()
    SESSION = auto()
    RUNNERS = auto()


class RunnerStart(NamedTuple):
    """A statement that starts the queue runners, and its session."""

    statement: ast.stmt
    session: Code


@dataclass(frozen=True)
class Initialization:
    by: InitializedBy = InitializedBy.NOBODY
    starts: tuple[RunnerStart, ...] = ()
    is_reloaded: bool = False
    """The graph is loaded again from a `.meta` file, where only its collections lead to ops."""

    def is_in_view(self, statement: ast.stmt) -> bool:
        """Whether every session that starts can see a variable that this statement assigns."""
        return not self.is_reloaded and all(
            scope_of(start.statement) is scope_of(statement)
            and dominates(statement, start.statement)
            for start in self.starts
        )


def initializer_run(start: RunnerStart, in_view: list[Code], has_collection: bool) -> list[Code]:
    """What a session runs where it started the queue runners."""
    session, fetches = start.session, list(dict.fromkeys(in_view))
    if has_collection and not _runs_collection(start.statement):
        fetches.append(method_call(Member(session, "graph"), "get_collection", INITIALIZERS))
    return [method_call(session, "run", fetch) for fetch in fetches]


def _runs_collection(start: ast.stmt) -> bool:
    """Whether the fix of another pipeline has put the run of the collection there already."""
    block = block_of(start)
    return any(
        isinstance(statement, ast.Expr) and literal(node) == INITIALIZERS.value
        for statement in block[block.index(start) + 1 :]
        for node in ast.walk(statement)
    )


def choose_initialization(
    program: Program, pipeline: Pipeline, captured: list[Event], editable: frozenset[Module]
) -> Initialization:
    home = pipeline.home
    managed = [*tensorflow_calls(program, home, queues.MANAGED_SESSIONS)]
    trainers = tensorflow_calls(program, home, ["train"])
    managed += [c for c in trainers if program.symbols.name(c).endswith(queues.MANAGED_TRAINING)]
    reloads = tensorflow_calls(program, home, ["import_meta_graph"])
    # Local Variables are initialised together with the tables, in no order.
    is_racy = any(_is_local_variable(program, mark) for mark in captured)
    if managed and not is_racy and not _is_started_by_hand(program, home):
        return Initialization(InitializedBy.TABLES)
    if not any(event.name in queues.ADD_RUNNERS for event in pipeline.events):
        raise Refusal(
            "iterator-not-initialized",
            f"the dataset would capture {located(captured[0].node)}, so its iterator needs "
            "initializing, and no `start_queue_runners` call shows when to do that",
        )
    starts = [] if managed else _starts_in_view(program, pipeline, home)
    if starts and all(scope_of(start.statement).module in editable for start in starts):
        return Initialization(InitializedBy.SESSION, tuple(starts), bool(reloads))
    if reloads:
        raise Refusal(
            "queue-in-meta-graph",
            f"{located(reloads[0])} may load this pipeline from a "
            "`.meta` file, and tfhoist cannot tell where its iterator would be initialized there",
        )
    return Initialization(InitializedBy.RUNNERS)


def _is_local_variable(program: Program, mark: Event) -> bool:
    """Whether it may be one that has to stay. A pattern's Variable can go, unless it is used."""
    call = mark.node
    if mark.what is What.PATTERN:
        return any(isinstance(parent(n), ast.Attribute) for n in all_uses(program, [call]))
    if mark.what is not What.VARIABLE:
        return False
    if not isinstance(call, ast.Call) or "local" in tensorflow_name(program, call):
        return True
    return has_unpacking(call) or bool(argument(call, 2, "collections"))


def _is_started_by_hand(program: Program, home: Module) -> bool:
    """Whether some session may not run the table initializers."""
    starts = tensorflow_calls(program, home, ["start_queue_runners"])
    if tensorflow_calls(program, home, ("Session", "InteractiveSession")) or not all(
        _is_managed(program, argument(start, 0, "sess")) for start in starts
    ):
        return True
    return any(
        argument(call, None, "local_init_op") or last_name(call.func) == "create_threads"
        for word in ("local_init_op", "create_threads")
        for module in program.project.companions(home, word)
        for scope in module.scopes_mentioning(word)
        for call in calls_in(scope)
    )


def _is_managed(program: Program, session: ast.expr | None) -> bool:
    opening = _opening(sole_binding(session) if session else None)
    if not isinstance(opening, ast.Call):
        return False
    supervisors = all_uses(
        program, tensorflow_calls(program, scope_of(opening).module, ["Supervisor"])
    )
    is_supervised = last_name(opening.func) in ("managed_session", "prepare_or_wait_for_session")
    return tensorflow_name(program, opening) in queues.MANAGED_SESSIONS or (
        is_supervised and receiver(opening) in supervisors
    )


def _opening(binding: ast.AST | None) -> ast.expr | None:
    """What a `with` or an assignment gives a variable."""
    above = parent(binding) if binding else None
    if isinstance(above, ast.withitem):
        return above.context_expr
    return assigned_value(binding) if binding else None


def _starts_in_view(program: Program, pipeline: Pipeline, home: Module) -> list[RunnerStart]:
    """Every start of the runners, if each script has one and no session can meet two."""
    calls = starts_beside(program, pipeline, home)
    scripts = {[*event.frame.lineage()][-1].scope.module for event in pipeline.heads_of_all_runs}
    if not scripts <= {scope_of(call).module for call in calls}:
        return []
    # A session may also start the runners one by one, and would then miss the initializer.
    if program.usage.of(home, "QUEUE_RUNNERS"):
        return []
    starts = []
    for call in calls:
        session = argument(call, 0, "sess") or _default_session(program, call)
        is_plain = (
            bool(tensorflow_name(program, call))
            and len(call.args) <= 2
            and {k.arg for k in call.keywords} <= {"sess", "coord"}
        )
        is_statement = isinstance(parent(call), ast.Expr | ast.Assign)
        spelled = _spelled_again(program, session)
        if not (spelled and is_plain and is_statement):
            return []
        is_alone = [scope_of(other) for other in calls].count(scope_of(call)) == 1
        is_new = (
            is_alone and isinstance(session, ast.Name) and _is_new_session(program, session, call)
        )
        is_last = len(calls) == 1 and isinstance(session, ast.Name) and _is_stopped(call)
        if not (is_new or is_last or start_at_most_once(program, calls)):
            return []
        starts.append(RunnerStart(statement_of(call), spelled))
    return starts


def _spelled_again(program: Program, session: ast.expr | None) -> Code | None:
    """A variable or an attribute. A property might give another session the second time."""
    match session:
        case ast.Name(name):
            return OldName(name)
        case ast.Attribute(value, name):
            owner = _spelled_again(program, value)
            is_computed = program.project.functions_named(scope_of(session).module, name)
            return Member(owner, name) if owner and not is_computed else None
    return None


def _opens_session(program: Program, node: ast.AST | None) -> bool:
    return node is not None and tensorflow_name(program, node) in ("Session", "InteractiveSession")


def _default_session(program: Program, call: ast.Call) -> ast.expr | None:
    """The `sess` of a `with tf.Session() as sess` around a call, or of the only session."""
    blocks = [above for _, above in ancestors(call) if isinstance(above, ast.With)]
    if blocks and _opens_session(program, blocks[0].items[-1].context_expr):
        return blocks[0].items[-1].optional_vars
    scope = scope_of(call)
    sessions = tensorflow_calls(program, scope.module, ("Session", "InteractiveSession"))
    if len(sessions) != 1 or blocks:
        return None
    for parameter in scope.parameters if scope.is_function else ():
        reads = all_loads(scope, parameter.arg)
        is_settled = reads and all_bindings(scope, parameter.arg) == [parameter]
        if is_settled and scope_of(reads[0]) is scope and _is_given_once(program, parameter):
            return reads[0]
    match opened := parent(sessions[0]):
        case ast.Assign([ast.Name() as session]) if scope_of(session) is scope:
            is_settled = all_bindings(scope, session.id) == [session]
            return session if is_settled and dominates(opened, call) else None
    return None


def _is_new_session(program: Program, session: ast.Name, start: ast.Call) -> bool:
    binding = sole_binding(session) if isinstance(session.ctx, ast.Load) else session
    if binding is None or scope_of(binding) is not scope_of(start):
        return False
    if isinstance(binding, ast.arg):
        return not loops_around(start) and _is_given_once(program, binding)
    is_as_often = loops_around(binding) == loops_around(start)
    return is_as_often and _opens_session(program, _opening(binding))


def _is_given_once(program: Program, session: ast.arg) -> bool:
    """Whether each call of a function gives it a session that it has not been given before."""
    try:
        calls = program.complete.callers(scope_of(session))
    except Incomplete:
        return False
    return len({scope_of(call.site) for call in calls}) == len(calls) > 0 and all(
        isinstance(given := call.argument_for(session), ast.Name)
        and isinstance(call.site, ast.Call)
        and not isinstance(sole_binding(given), ast.arg)
        and _is_new_session(program, given, call.site)
        for call in calls
    )


def _is_stopped(start: ast.Call) -> bool:
    """Stopping the threads closes the queues, so that session cannot start them again."""
    coordinator = argument(start, 1, "coord")
    if not isinstance(coordinator, ast.Name) or loops_around(start):
        return False
    return any(
        last_name(call.func) == "request_stop"
        and last_name(receiver(call) or call) == coordinator.id
        and not any(isinstance(above, ast.If | ast.ExceptHandler) for _, above in ancestors(call))
        for call in calls_in(scope_of(start))
    )
