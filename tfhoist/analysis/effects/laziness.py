"""Build-once guards: code that runs only until what it makes has been kept."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tfhoist.analysis.effects.call_graph import CallGraph
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.effects.set_up import SetUp
from tfhoist.analysis.syntax.guards import earlier_exits
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    Position,
    ancestors,
    assigned_value,
    block_of,
    dotted,
    end,
    is_load,
    is_within,
    last_name,
    literal,
    loops_around,
    parent,
    receiver,
    start,
    statement_of,
)
from tfhoist.analysis.values.classes import Classes
from tfhoist.catalog import conventions

_MISS = re.compile(r"(Key|Attribute|Name|Index)Error")
_STORING = ("append", "add", "update", "setdefault", "extend", "insert")
_CALL_DEPTH = 2


def is_cached(function: Scope) -> bool:
    return any(map(conventions.CACHING.search, function.decorator_names))


class Laziness:
    def __init__(
        self, classes: Classes, call_graph: CallGraph, running: Running, set_up: SetUp
    ) -> None:
        self._classes = classes
        self._call_graph = call_graph
        self._running = running
        self._set_up = set_up
        self._stores: dict[Scope, dict[str, list[ast.AST]]] = {}
        self._closed: dict[tuple[ast.AST, Position], bool] = {}

    def is_built_once(self, node: ast.AST, stop: ast.AST | None = None) -> bool:
        """Whether such a guard stands between the node and `stop`."""
        for child, above in ancestors(node, stop):
            if isinstance(above, ast.If) and child is not above.test:
                block = block_of(child)
                if self._closes(above.test, start(block[0]), end(block[-1])):
                    return True
            elif isinstance(above, ast.ExceptHandler) and above.type:
                stores = [s for found in self._stores_in(scope_of(node)).values() for s in found]
                if _MISS.search(ast.unparse(above.type)) and _any_in(
                    stores, start(above), end(above)
                ):
                    return True
            elif isinstance(above, ast.BoolOp | ast.IfExp) and isinstance(
                parent(above), ast.Assign
            ):
                test = above.values[0] if isinstance(above, ast.BoolOp) else above.test
                if child is not test and self._closes(test, start(parent(above)), end(above)):
                    return True
            if isinstance(child, ast.stmt):
                last = end(block_of(child)[-1])
                if any(self._closes(e.test, end(e), last) for e in earlier_exits(child)):
                    return True
        return False

    def _closes(self, test: ast.expr, first: Position, last: Position) -> bool:
        """Whether the code between two positions sets what the test found missing, for good."""
        if (test, first) not in self._closed:
            if isinstance(test, ast.BoolOp):
                parts = (self._closes(part, first, last) for part in test.values)
                is_either = isinstance(test.op, ast.Or) and first < end(statement_of(test))
                closes = all(parts) if is_either else any(parts)
            else:
                closes = any(
                    self._sets(test, s, first, last) for s in filter(None, _subjects(test))
                )
            self._closed[test, first] = closes
        return self._closed[test, first]

    def _sets(self, test: ast.expr, subject: str, first: Position, last: Position) -> bool:
        scope = scope_of(test)
        stores = self._stores_in(scope).get(subject, [])
        is_local = subject.isidentifier() and scope.owner_of(subject) is scope
        if not _any_in(stores, first, last):
            is_shared = not (is_local and scope.is_function)
            return is_shared and self._is_set_by_call(scope, subject, first, last, _CALL_DEPTH)
        loops = loops_around(test)
        others = [
            store
            for store in stores
            if not first <= start(store) <= last and (not loops or is_within(store, loops[0]))
        ]
        if is_local and (loops or scope.is_function):
            # `op = cache.get(key)` may miss again, but a flag such as `done` is no guard at all.
            is_sound = all(self._reads_cache(store, first, last) for store in others)
            return is_sound and not (_detects_change(test) and self._runs_in(scope, first, last))
        if not self._runs_in(scope, first, last):
            return True
        # What is built and run in one branch is an event, unless nothing opens the guard again.
        elsewhere = self._classes.stores_named(scope.module, subject.rpartition(".")[2])
        reopens = any(
            scope_of(store) is not scope and not self._set_up.includes(store)
            for store in (elsewhere if "." in subject else ())
        )
        is_module_level = not loops and not scope.is_function
        return not (reopens or _detects_change(test) or (others and not is_module_level))

    def _runs_in(self, scope: Scope, first: Position, last: Position) -> bool:
        return _any_in(self._running.sites.get(scope, ()), first, last)

    def _reads_cache(self, store: ast.AST, first: Position, last: Position) -> bool:
        """Whether it is looked up in what the branch fills."""
        value = assigned_value(store)
        subjects = _subjects(value) if value else ()
        stores = self._stores_in(scope_of(store))
        return any(
            _any_in(stores.get(s, ()), first, last) for s in subjects if not s.isidentifier()
        )

    def _is_set_by_call(
        self, scope: Scope, subject: str, first: Position, last: Position, depth: int
    ) -> bool:
        name = subject.rpartition(".")[2]
        is_shared = not subject.isidentifier() or scope.module.mentions("global")
        calls = [
            n for n in scope.body.operations if is_shared and depth and first <= start(n) <= last
        ]
        return any(
            any(
                stored.rpartition(".")[2] == name
                and (not stored.isidentifier() or stored in function.body.outer_names)
                for stored in self._stores_in(function)
            )
            or self._is_set_by_call(function, subject, (0, 0), end(function.node), depth - 1)
            for call in calls
            for function in self._call_graph.called(call)
            if function.name != "__init__"
        )

    def _stores_in(self, scope: Scope) -> dict[str, list[ast.AST]]:
        if scope not in self._stores:
            stores = self._stores[scope] = defaultdict(list)
            for subject, node in _stores(scope):
                stores[subject].append(node)
        return self._stores[scope]


def _detects_change(test: ast.expr) -> bool:
    return any(
        isinstance(node, ast.Compare)
        and isinstance(node.ops[0], ast.Eq | ast.NotEq)
        and literal(node.comparators[0]) is ...
        for node in ast.walk(test)
    )


def _any_in(nodes: Sequence[ast.AST], first: Position, last: Position) -> bool:
    return any(first <= start(node) <= last for node in nodes)


def _stores(scope: Scope) -> Iterator[tuple[str, ast.AST]]:
    """What a scope sets: `name`, `a.b`, or `a.b[]` for an item of it."""
    body = scope.body
    yield from ((name, binding) for name, bindings in body.bindings.items() for binding in bindings)
    for nodes in body.attributes.values():
        yield from ((dotted(node) or "", node) for node in nodes if not is_load(node))
    for node in body.operations:
        if isinstance(node, ast.Subscript) and not is_load(node):
            yield f"{dotted(node.value)}[]", node
        elif isinstance(node, ast.Call):
            name, owner = last_name(node.func), receiver(node)
            if owner and name in _STORING:
                yield f"{dotted(owner)}[]", node
            elif name == "setattr" and len(node.args) == 3:
                yield _attribute(node.args[0], node.args[1]), node


def _subjects(test: ast.expr) -> Iterator[str]:
    match test:
        case ast.BoolOp():
            for part in test.values:
                yield from _subjects(part)
        case ast.UnaryOp(op=ast.Not()):
            yield from _subjects(test.operand)
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            yield from (f"{subject}[]" for subject in _subjects(test.comparators[0]))
        case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()]):
            yield from _subjects(test.left)
            yield from _subjects(test.comparators[0])
        case ast.Call(func=ast.Name(id="hasattr" | "getattr"), args=[owner, name, *_]):
            yield _attribute(owner, name)
        case ast.Call(func=ast.Name(id="len"), args=[inner]) | ast.Subscript(value=inner):
            yield from (f"{subject}[]" for subject in _subjects(inner))
        case ast.Call(func=ast.Attribute(attr="get" | "has_key" | "keys", value=inner)):
            yield from (dotted(inner) or "", f"{dotted(inner)}[]")
        case ast.Name() | ast.Attribute():
            yield from (dotted(test) or "", f"{dotted(test)}[]")


def _attribute(owner: ast.expr, name: ast.expr) -> str:
    return f"{dotted(owner)}.{literal(name) if isinstance(name, ast.Constant) else '*'}"
