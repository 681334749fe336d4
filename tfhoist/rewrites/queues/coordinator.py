"""Take away a Coordinator that has no threads left to coordinate.

coord = tf.train.Coordinator()
threads = tf.train.start_queue_runners(sess, coord)
while not coord.should_stop():                         ->    while True:
    sess.run(step)                                               sess.run(step)
coord.join(threads)
"""

from __future__ import annotations

import ast
import sys
from itertools import takewhile

from tfhoist.analysis.pipelines.api_calls import all_scopes, calls_in
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.reaching import loads_of, reaching, sole_binding
from tfhoist.analysis.syntax.scopes import Module, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    arguments,
    assigned_value,
    block_of,
    call_taking,
    dotted,
    is_within,
    last_name,
    loops_around,
    method_called_on,
    parent,
    start,
    statement_of,
)
from tfhoist.catalog import queues
from tfhoist.planning.queues.plan import STARTER
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.layout import taken
from tfhoist.sources.edits import line_end

_HOLD_QUEUES = {*queues.PIPELINE_CALLS, *queues.OTHER_QUEUES, "QUEUE_RUNNERS"}
_WITHOUT_QUEUES = sys.stdlib_module_names | queues.PACKAGES_WITHOUT_QUEUES


def can_hold_queues(project: Project, module: Module, spellings: dict[str, str]) -> bool:
    """Whether a module, as it is after a conversion, may add a queue runner."""
    for scope in all_scopes(module):
        tables = (scope.body.loads, scope.body.attributes)
        reads = [read for table in tables for found in table.values() for read in found]
        names = {dotted(read) or last_name(read) for read in reads}
        if STARTER in names or any(spellings.get(name) in _HOLD_QUEUES for name in names):
            return True
        aliases = [alias for found in scope.body.imported.values() for alias in found]
        for statement in (*map(parent, aliases), *scope.body.star_imports):
            if not all(_is_known(project, module, name) for name in _packages(statement)):
                return True
    return False


def _packages(statement: ast.AST) -> list[str]:
    """What a statement imports, unless it is relative."""
    if isinstance(statement, ast.ImportFrom):
        return [] if statement.level else [statement.module or ""]
    assert isinstance(statement, ast.Import)
    return [alias.name for alias in statement.names]


def _is_known(project: Project, module: Module, package: str) -> bool:
    is_own = project.layout.resolve(module.source.path, 0, package) is not None
    return is_own or package.partition(".")[0] in _WITHOUT_QUEUES


class IdleCoordinators:
    def __init__(self, spellings: dict[str, str]) -> None:
        self._spellings = spellings

    def drop(self, editor: Editor) -> None:
        calls = [call for scope in all_scopes(editor.module) for call in calls_in(scope)]
        starts = [call for call in calls if self._name(call) == "start_queue_runners"]
        for call in starts:
            if argument(call, 1, "coord") is None and _is_idle(call, []):
                editor.remove(statement_of(call))
        for call in calls:
            if self._name(call) == "Coordinator" and not _drop(editor, call, starts):
                _drop_threads(editor, call, starts)

    def _name(self, call: ast.Call) -> str | None:
        return self._spellings.get(dotted(call.func) or "")


def _assigned_name(call: ast.Call) -> ast.Name | None:
    above = parent(call)
    target = above.targets[0] if isinstance(above, ast.Assign) and len(above.targets) == 1 else None
    return target if isinstance(target, ast.Name) else None


def _is_idle(start: ast.Call, joins: list[ast.Call]) -> bool:
    """Whether nothing but a join uses the threads that a statement starts."""
    if isinstance(parent(start), ast.Expr):
        return True
    target = _assigned_name(start)
    return target is not None and all(call_taking(load) in joins for load in loads_of(target))


def _drop(editor: Editor, creation: ast.Call, starts: list[ast.Call]) -> bool:
    """Whether the Coordinator could go."""
    target = _assigned_name(creation)
    if target is None or creation.args or creation.keywords:
        return False
    calls = {load: method_called_on(load) for load in loads_of(target)}
    joins, stops, tests = (
        [call for call in calls.values() if call and last_name(call.func) == name]
        for name in ("join", "request_stop", "should_stop")
    )
    statements: list[ast.AST] = [parent(creation), *map(parent, (*joins, *stops))]
    for load, call in calls.items():
        taker = call_taking(load)
        if taker and taker in starts and _is_idle(taker, joins):
            statements.append(parent(taker))
        elif call not in (*joins, *stops, *tests):
            return False
    relays = [_relay(stop, joins, statements) for stop in stops if stop.args or stop.keywords]
    is_plain = all(isinstance(parent(call), ast.Expr) for call in (*joins, *stops))
    is_public = (dotted(creation.func) or "").endswith(".train.Coordinator")
    if not is_plain or None in relays or (relays and not is_public):
        return False
    if any(_can_follow(stop, test, creation) for stop in stops for test in tests):
        return False
    # Code is only rendered here, for nothing may change unless all the rest can.
    changes = [_without_test(Editor(editor.module), test) for test in tests]
    threads = [given for join in joins for given in join.args[:1]]
    if None in changes or not all(_is_no_threads(given, statements) for given in threads):
        return False
    unwrapped = [node for node, text in filter(None, changes) if isinstance(node, ast.If) and text]
    if any(
        is_within(n, block)
        for block in unwrapped
        for n in (*statements, *tests)
        if not is_within(n, block.test)
    ):
        return False
    for node, text in filter(None, changes):
        if isinstance(node, ast.stmt) and text:
            editor.replace(node, text)
        elif isinstance(node, ast.stmt):
            statements.append(node)
        else:
            editor.substitute(node, text)
    for handler in filter(None, relays):
        statements.remove(handler.body[0])
        _catch_only_the_end(editor, handler, creation)
    lists = [
        b for given in threads if isinstance(given, ast.Name) for b in reaching(given).bindings
    ]
    for statement in (*statements, *map(statement_of, lists)):
        assert isinstance(statement, ast.stmt)
        editor.remove(statement)
    return True


def _relay(stop: ast.Call, joins: list[ast.Call], idle: list[ast.AST]) -> ast.ExceptHandler | None:
    """The `except Exception as e: coord.request_stop(e)` whose error `join` raises at once."""
    handler = parent(parent(stop))
    if not isinstance(handler, ast.ExceptHandler) or handler.body[1:]:
        return None
    block = parent(handler)
    assert isinstance(block, ast.Try)
    is_relayed = [ast.unparse(given) for given in arguments(stop)] == [handler.name]
    catches_all = handler.type is not None and dotted(handler.type) == "Exception"
    if not is_relayed or not catches_all or handler is not block.handlers[-1]:
        return None
    following = [*block.finalbody, *block_of(block)[block_of(block).index(block) + 1 :]]
    plumbing = list(takewhile(idle.__contains__, following))
    is_joined = any(parent(join) in plumbing for join in joins)
    return handler if is_joined and set(block.finalbody) <= {*plumbing} else None


def _catch_only_the_end(editor: Editor, handler: ast.ExceptHandler, creation: ast.Call) -> None:
    """A Coordinator raises each error again, but for the one that ends the input."""
    block, span = parent(handler), editor.module.span
    assert isinstance(block, ast.Try) and handler.type
    error = (
        editor.render(creation.func).removesuffix("train.Coordinator") + "errors.OutOfRangeError"
    )
    first, last = span(handler)
    if any(other.type and dotted(other.type) == error for other in block.handlers):
        text = editor.module.source.text
        editor.substitute_span(text.rfind("\n", 0, first), line_end(text, last), "")
        return
    colon = editor.module.source.text.index(":", span(handler.type)[1])
    editor.substitute_span(span(handler.type)[0], colon, error)
    editor.remove(handler.body[0])


def _drop_threads(editor: Editor, creation: ast.Call, starts: list[ast.Call]) -> None:
    """A Coordinator that stays has no threads to join."""
    target = _assigned_name(creation)
    if target is None:
        return
    calls = [method_called_on(load) for load in loads_of(target)]
    joins = [call for call in calls if call and last_name(call.func) == "join"]
    for join in joins:
        threads = join.args[0] if len(join.args) == 1 and not join.keywords else None
        binding = sole_binding(threads) if threads else None
        value = assigned_value(binding) if binding else None
        is_empty = value in starts or (isinstance(value, ast.List) and not value.elts)
        if threads and binding and is_empty and loads_of(binding) == [threads]:
            editor.remove(statement_of(binding))
            editor.substitute(threads, "")


def _is_no_threads(node: ast.expr, removed: list[ast.AST]) -> bool:
    bindings = reaching(node).bindings if isinstance(node, ast.Name) else ()
    values = [None if parent(b) in removed else assigned_value(b) or b for b in bindings]
    is_empty = all(v is None or (isinstance(v, ast.List) and not v.elts) for v in values)
    return (
        bool(bindings)
        and is_empty
        and all(len(loads_of(b)) == 1 or parent(b) in removed for b in bindings)
    )


def _can_follow(stop: ast.Call, test: ast.Call, creation: ast.Call) -> bool:
    shared = [
        loop
        for loop in loops_around(stop)
        if is_within(test, loop) and not is_within(creation, loop)
    ]
    return bool(shared) or start(stop) < start(test) or scope_of(stop) is not scope_of(test)


def _without_test(editor: Editor, test: ast.Call) -> tuple[ast.AST, str] | None:
    """What to change now that `should_stop()` is always false."""
    above = parent(test)
    if isinstance(above, ast.If) and not above.orelse and not is_elif(above):
        return above, ""
    if not (isinstance(above, ast.UnaryOp) and isinstance(above.op, ast.Not)):
        return None
    holder = parent(above)
    if isinstance(holder, ast.While):
        return above, "True"
    if isinstance(holder, ast.If) and not is_elif(holder):
        return holder, "\n".join(taken(editor, s, s is holder.body[0]) for s in holder.body)
    if (
        isinstance(holder, ast.BoolOp)
        and isinstance(holder.op, ast.And)
        and isinstance(parent(holder), ast.While)
    ):
        rest = [value for value in holder.values if value is not above]
        if (
            len(rest) == 1
            and rest[0].lineno == rest[0].end_lineno
            and editor.render(holder).count("(") == editor.render(holder).count(")")
        ):
            return holder, editor.render(rest[0])
    return None
