"""The expressions that make a value, found backwards from a use of it.

    state = frame.reshape(1, 4)                     # the origin of the argument of `predict`
    memory.append((state, reward))
    for seen, _ in random.sample(memory, 8):
        model.predict(seen)

The search goes through variables, parameters, attributes, results and containers. Where it cannot
go on, or may have missed a way, the expression at which it stands is an origin too. So a list of
origins that are all understood is a proof.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tfhoist.analysis import limits
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import loads_of, reaching
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    assigned_value,
    call_taking,
    has_unpacking,
    is_load,
    last_name,
    literal,
    method_called_on,
    names_in,
    parent,
    receiver,
    start,
)
from tfhoist.analysis.traces.functions import TracedFunction, traces_in
from tfhoist.analysis.values.calls import in_source_order
from tfhoist.analysis.values.value import Call
from tfhoist.catalog.model import Kind

_SAME_ITEMS = frozenset("list tuple sorted reversed iter collections.deque random.sample".split())
_ONE_ITEM = frozenset({"next", "random.choice"})
_ONLY_READING = _SAME_ITEMS | _ONE_ITEM | {"len", "zip", "enumerate", "print", "random.shuffle"}
_ADDING_ONE = frozenset({"append", "appendleft", "insert"})
_TAKING_ONE = frozenset({"pop", "popleft"})


class Origin(NamedTuple):
    node: ast.AST
    path: tuple[int | None, ...] = ()
    """The indices that lead from the node's value to the one that is meant. None is any."""


class Origins:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._known: dict[Origin, list[Origin]] = {}
        self._traces: dict[Module, list[TracedFunction]] = {}

    def of(self, node: ast.AST, path: tuple[int | None, ...] = ()) -> list[Origin]:
        first = Origin(node, path)
        if first not in self._known:
            found, pending, seen = [], [first], {first}
            for current in pending:
                is_deep = len(current.path) > limits.NESTED_ITEMS
                for earlier in [current] if is_deep else self._before(current):
                    if earlier == current:
                        found.append(current)
                    elif earlier not in seen:
                        seen.add(earlier)
                        pending.append(earlier)
            self._known[first] = list(dict.fromkeys(found))
        return self._known[first]

    def constants(self, node: ast.AST) -> list[object]:
        """The literals that it may be. Ellipsis stands for anything else."""
        return [... if path else literal(made) for made, path in self.of(node)] or [...]

    def traces(self, module: Module) -> list[TracedFunction]:
        if module not in self._traces:
            self._traces[module] = list(traces_in(self.program, module))
        return self._traces[module]

    def traces_of(self, function: Scope) -> list[TracedFunction]:
        return [trace for trace in self.traces(function.module) if function in trace.functions]

    def callers(self, function: Scope) -> list[Call]:
        """Those that go through a `tf.function` too."""
        traces = self.traces_of(function)
        traced = {call for t in traces for site in t.calls for call in t.entering(site)}
        return in_source_order(self.program.calls.callers(function) | traced)

    def has_unseen_callers(self, function: Scope) -> bool:
        if not self.callers(function):
            return True
        return not self.traces_of(function) and bool(self.program.complete.gap(function))

    def is_remembered(self, call: ast.Call) -> bool:
        """Whether it calls a function that keeps its result, by a decorator or by a guard."""
        functions = self.program.call_graph.called(call)
        return any(self.program.builders.of(function).is_lazy for function in functions)

    def external_name(self, call: ast.AST) -> str:
        """The dotted name of the function of Python or of a library that a call calls."""
        targets = set(self.program.results.targets(call)) if isinstance(call, ast.Call) else set()
        names = {target.ref if target.kind is Kind.EXTERNAL else "" for target in targets}
        return str(names.pop()) if len(names) == 1 else ""

    def _before(self, at: Origin) -> list[Origin]:
        node, path = at
        found: list[Origin] = []
        match node:
            case ast.arg():
                return list(self._arguments(node, path))
            case ast.Name() | ast.Attribute() | ast.Tuple() | ast.List() if not is_load(node):
                found = _assigned(node, path)
            case ast.Name():
                found = [Origin(b, path) for b in sorted(reaching(node).bindings, key=start)]
            case ast.Attribute():
                found = self._stored(node, path)
            case ast.IfExp():
                found = [Origin(node.body, path), Origin(node.orelse, path)]
            case ast.Subscript():
                found = self._item(node, path)
            case ast.Call():
                return self._result(node, path)
            case ast.Tuple() | ast.List() if path:
                return [*_listed(node, path), *self._added(at)]
            case ast.ListComp() | ast.GeneratorExp() if path:
                return [Origin(node.elt, path[1:]), *self._added(at)]
        return found or [at]

    def _arguments(self, parameter: ast.arg, path: tuple[int | None, ...]) -> Iterator[Origin]:
        function, default = scope_of(parameter), default_of(parameter)
        if self.has_unseen_callers(function):
            yield Origin(parameter, path)
        for call in self.callers(function):
            given = call.argument_for(parameter)
            if given is None and not (isinstance(call.site, ast.Call) and has_unpacking(call.site)):
                given = default
            yield Origin(given or parameter, path)

    def _stored(self, read: ast.Attribute, path: tuple[int | None, ...]) -> list[Origin]:
        program = self.program
        found: list[ast.AST] = []
        for owner in program.values.of(read.value):
            if owner.kind is not Kind.INSTANCE:
                found.append(read)
                continue
            stores: list[ast.AST] = [*program.classes.stores(owner.ref, read.attr)]
            stores += program.classes.declared(owner.ref, read.attr)
            found += stores or [read]
        return [Origin(store, path) for store in sorted(found, key=start)]

    def _item(self, node: ast.Subscript, path: tuple[int | None, ...]) -> list[Origin]:
        is_sequence = self.program.values.is_only(node.value, {Kind.LIST, Kind.TUPLE})
        if isinstance(node.slice, ast.Slice):
            return [Origin(node.value, (None, *path[1:]))] if is_sequence and path else []
        index = literal(node.slice)
        if isinstance(index, int):
            return [Origin(node.value, (index, *path))]
        if is_sequence or self._is_one_index(node.slice):
            return [Origin(node.value, (None, *path))]
        return []

    def _is_one_index(self, index: ast.expr) -> bool:
        """Arithmetic on comparisons counts as an integer too, though it may be a mask."""
        parts = [part for name in (index, *names_in(index)) for part in ast.walk(followed(name))]
        is_mask = any(isinstance(part, ast.Compare | ast.Invert | ast.BitAnd) for part in parts)
        return self.program.values.is_only(index, {Kind.INT}) and not is_mask

    def _result(self, call: ast.Call, path: tuple[int | None, ...]) -> list[Origin]:
        at, owner = Origin(call, path), receiver(call)
        if functions := self.program.call_graph.called(call):
            is_plain = all(
                function.name != "__init__" and not function.decorators for function in functions
            )
            targets = {target.kind for target in self.program.results.targets(call)}
            if not is_plain or not targets <= {Kind.FUNCTION, Kind.METHOD}:
                return [at]
            return [origin for function in functions for origin in _returned(function, at)]
        name = self.external_name(call)
        if name in _ONE_ITEM and len(call.args) == 1:
            return [Origin(call.args[0], (None, *path))]
        if owner and last_name(call.func) in _TAKING_ONE and not call.args:
            return [Origin(owner, (None, *path))]
        if name in _SAME_ITEMS and path:
            items = [Origin(given, (None, *path[1:])) for given in call.args[:1]]
            return [*items, *self._added(at)]
        if name in ("zip", "enumerate") and len(path) > 1 and not has_unpacking(call):
            columns: list[ast.expr | None] = [*call.args] if name == "zip" else [None, call.args[0]]
            index = path[1]
            if index is not None and 0 <= index < len(columns) and (column := columns[index]):
                return [Origin(column, (None, *path[2:]))]
        return [at]

    def _added(self, container: Origin) -> Iterator[Origin]:
        """What is put into a container after it was made."""
        rest = container.path[1:]
        if isinstance(container.node, ast.Tuple | ast.GeneratorExp):
            return
        for holder in self.holders(container.node):
            above, call = parent(holder), method_called_on(holder)
            name = last_name(call.func) if call else ""
            if call and call.args and name in _ADDING_ONE:
                yield Origin(call.args[-1], rest)
            elif call and call.args and name == "extend":
                yield Origin(call.args[0], (None, *rest))
            elif isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
                value = assigned_value(above)
                is_one = value is not None and not isinstance(above.slice, ast.Slice)
                yield Origin(value, rest) if value and is_one else container
            elif isinstance(above, ast.AugAssign) or self._escapes(holder):
                yield container

    def _escapes(self, holder: ast.AST) -> bool:
        taker = call_taking(holder)
        if taker is None or self.program.call_graph.called(taker):
            return False
        name = self.external_name(taker)
        is_read = name in _ONLY_READING or name.startswith("numpy.")
        return not (is_read or self.program.symbols.name(taker) or self.program.symbols.of(taker))

    def may_grow(self, made: ast.AST) -> bool:
        """Whether a list may get more items than it was made with."""
        return self.additions(made) > 0

    def additions(self, made: ast.AST) -> int:
        """How many places may add to a list."""
        return len(list(self._added(Origin(made, (None,)))))

    def holders(self, made: ast.AST) -> list[ast.AST]:
        """The expressions that may be this very object, and not a part of it."""
        found, calls = [made], self.program.calls
        for node in found:
            above = parent(node)
            if isinstance(above, ast.Tuple) and isinstance(outer := parent(above), ast.Assign):
                targets = [t for whole in outer.targets for t in getattr(whole, "elts", ())]
                named = [target for target in targets if assigned_value(target) is node]
                handed = [read for target in named for read in calls.reads_of(target)]
            elif isinstance(above, ast.Subscript | ast.For | ast.comprehension | ast.Tuple):
                handed = []
            else:
                handed = calls.handed_to(node)
            found += [other for other in handed if other not in found]
        return found


def default_of(parameter: ast.arg) -> ast.expr | None:
    return scope_of(parameter).defaults.get(parameter)


def uses_of(expression: ast.AST) -> list[ast.AST]:
    """The reads of the variable that an expression is assigned to, or else the expression."""
    above = parent(expression)
    if isinstance(above, ast.Assign) and all(isinstance(t, ast.Name) for t in above.targets):
        return [load for target in above.targets for load in loads_of(target)]
    return [expression]


def _assigned(target: ast.expr, path: tuple[int | None, ...]) -> list[Origin]:
    above = parent(target)
    match above:
        case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
            return [Origin(value, path)] if value else []
        case ast.AugAssign():
            return [Origin(above, path)]
        case ast.For() | ast.comprehension():
            return [Origin(above.iter, (None, *path))]
        case ast.Tuple() | ast.List():
            is_plain = not any(isinstance(part, ast.Starred) for part in above.elts)
            return [Origin(above, (above.elts.index(target) if is_plain else None, *path))]
    return []


def _listed(display: ast.Tuple | ast.List, path: tuple[int | None, ...]) -> list[Origin]:
    index, parts = path[0], display.elts
    is_fixed = isinstance(display, ast.Tuple) and not any(isinstance(p, ast.Starred) for p in parts)
    if is_fixed and index is not None:
        parts = parts[index:][:1]
    return [Origin(part, path[1:]) for part in parts]


def _returned(function: Scope, call: Origin) -> list[Origin]:
    body = function.body
    if not body.yields:
        return [Origin(result, call.path) for result in body.results] or [call]
    if not call.path:
        return [call]
    return [
        Origin(node.value, call.path[1:]) if isinstance(node, ast.Yield) and node.value else call
        for node in body.yields
    ]
