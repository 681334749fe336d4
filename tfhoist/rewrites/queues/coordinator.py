"""Take away a Coordinator that has no threads left to coordinate.

coord = tf.train.Coordinator()
threads = tf.train.start_queue_runners(sess, coord)
while not coord.should_stop():                         ->    while True:
    sess.run(step)                                               sess.run(step)
coord.join(threads)
"""

from __future__ import annotations

import ast
from itertools import chain

from tfhoist.analysis.pipelines.api_calls import all_scopes, calls_in
from tfhoist.analysis.syntax.reaching import loads_of, reaching, sole_binding
from tfhoist.analysis.syntax.scopes import Module, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    arguments,
    assigned_value,
    call_taking,
    dotted,
    is_load,
    is_within,
    last_name,
    loops_around,
    method_called_on,
    parent,
    start,
    statement_of,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.layout import taken
from tfhoist.rewrites.queues.relayed_errors import catch_only_the_end, relaying_handler
from tfhoist.rewrites.queues.stale_comments import keep_headings


class IdleCoordinators:
    def __init__(self, spellings: dict[str, str], others: list[Module]) -> None:
        self._spellings, self._others = spellings, others

    def drop(self, editor: Editor) -> None:
        calls = [call for scope in all_scopes(editor.module) for call in calls_in(scope)]
        calls = [call for call in calls if self._name(call) and not self._is_published(call)]
        starts = [call for call in calls if self._name(call) == "start_queue_runners"]
        for call in starts:
            if argument(call, 1, "coord") is None and _is_idle(call, []):
                editor.remove(statement_of(call))
        for call in calls:
            if self._name(call) == "Coordinator" and not _drop(editor, call, starts):
                _drop_threads(editor, call, starts)
        keep_headings(editor)

    def _is_published(self, call: ast.Call) -> bool:
        """Whether its result goes to an attribute that other code than this function may use."""
        target = _assigned_name(call)
        if not isinstance(target, ast.Attribute):
            return False
        scope = scope_of(target)
        mentions = [m.attributes_named(target.attr) for m in (scope.module, *self._others)]
        return not all(
            scope_of(node) is scope and is_self(node.value) and (is_load(node) or node is target)
            for node in chain(*mentions)
        )

    def _name(self, call: ast.Call) -> str | None:
        return self._spellings.get(dotted(call.func) or "")


def _assigned_name(call: ast.Call) -> ast.Name | ast.Attribute | None:
    above = parent(call)
    target = above.targets[0] if isinstance(above, ast.Assign) and len(above.targets) == 1 else None
    return target if isinstance(target, ast.Name | ast.Attribute) else None


def _reads(target: ast.AST) -> list[ast.AST]:
    """Those of a variable, or of an attribute that only one function uses."""
    if isinstance(target, ast.Attribute):
        return [*filter(is_load, scope_of(target).body.attributes[target.attr])]
    return [*loads_of(target)]


def _bindings(read: ast.AST) -> list[ast.AST]:
    if isinstance(read, ast.Attribute):
        return [node for node in scope_of(read).body.attributes[read.attr] if not is_load(node)]
    return [*reaching(read).bindings] if isinstance(read, ast.Name) else []


def _is_idle(start: ast.Call, joins: list[ast.Call]) -> bool:
    """Whether nothing but a join uses the threads that a statement starts."""
    if isinstance(parent(start), ast.Expr):
        return True
    target = _assigned_name(start)
    return target is not None and all(call_taking(load) in joins for load in _reads(target))


def _drop(editor: Editor, creation: ast.Call, starts: list[ast.Call]) -> bool:
    """Whether the Coordinator could go."""
    target = _assigned_name(creation)
    if target is None or creation.args or creation.keywords:
        return False
    calls = {load: method_called_on(load) for load in _reads(target)}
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
    # Threads that were started without the Coordinator may be joined by it all the same.
    statements += [
        parent(call)
        for call in starts
        if argument(call, 1, "coord") is None and _is_idle(call, joins) and not _is_idle(call, [])
    ]
    relays = [relaying_handler(stop, stops, joins, statements) for stop in stops if arguments(stop)]
    is_plain = all(isinstance(parent(call), ast.Expr) for call in (*joins, *stops))
    package, is_public, _ = (dotted(creation.func) or "").rpartition(".train.Coordinator")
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
        catch_only_the_end(editor, handler, package)
    lists = [binding for given in threads for binding in _bindings(given)]
    for statement in (*statements, *map(statement_of, lists)):
        assert isinstance(statement, ast.stmt)
        editor.remove(statement)
    return True


def _drop_threads(editor: Editor, creation: ast.Call, starts: list[ast.Call]) -> None:
    """A Coordinator that stays has no threads to join."""
    target = _assigned_name(creation)
    if target is None:
        return
    calls = [method_called_on(load) for load in _reads(target)]
    joins = [call for call in calls if call and last_name(call.func) == "join"]
    for join in joins:
        threads = join.args[0] if len(join.args) == 1 else None
        binding = sole_binding(threads) if threads else None
        value = assigned_value(binding) if binding else None
        is_empty = value in starts or (isinstance(value, ast.List) and not value.elts)
        if threads and binding and is_empty and loads_of(binding) == [threads]:
            editor.remove(statement_of(binding))
            first, last = editor.module.span(threads)
            rest = editor.module.span(join.keywords[0])[0] if join.keywords else last
            editor.substitute_span(first, rest, "")


def _is_no_threads(node: ast.expr, removed: list[ast.AST]) -> bool:
    bindings = _bindings(node)
    values = [None if parent(b) in removed else assigned_value(b) or b for b in bindings]
    is_empty = all(v is None or (isinstance(v, ast.List) and not v.elts) for v in values)
    return (
        bool(bindings)
        and is_empty
        and all(
            parent(b) in removed or (isinstance(b, ast.Name) and not loads_of(b)[1:])
            for b in bindings
        )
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
