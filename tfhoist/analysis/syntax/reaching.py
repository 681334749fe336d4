"""Reaching definitions: which bindings of a name a use may see, and the reverse."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import (
    Jump,
    LoopStatement,
    Position,
    ancestors,
    block_of,
    end,
    is_load,
    loops_around,
    names_in,
    parent,
    start,
    statement_of,
)


class Reach(NamedTuple):
    bindings: frozenset[ast.AST]
    is_open: bool
    """Some path passes no binding."""

    def __or__(self, other: Reach) -> Reach:
        if not other.bindings and other.is_open <= self.is_open:
            return self
        return Reach(self.bindings | other.bindings, self.is_open or other.is_open)

    def after(self, earlier: Reach) -> Reach:
        if not self.is_open:
            return self
        return (
            Reach(self.bindings | earlier.bindings, earlier.is_open) if self.bindings else earlier
        )


_OPEN = Reach(frozenset(), True)
_UNREACHABLE = Reach(frozenset(), False)


class _Variable:
    """One name in one scope. The search goes backwards, over the statements that bind it."""

    def __init__(self, scope: Scope, name: str) -> None:
        self._scope = scope
        bindings = scope.body.bindings.get(name, [])
        self._parameters = [binding for binding in bindings if isinstance(binding, ast.arg)]
        self._inside: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        self._own: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        self._binders: dict[int, list[ast.stmt]] = defaultdict(list)
        self._effects: dict[ast.stmt, Reach] = {}
        self._before: dict[ast.AST, Reach] = {}
        self._after: dict[ast.stmt, Reach] = {}
        """What a block has bound once this statement of it is done."""
        for binding in bindings:
            if binding in self._parameters:
                continue
            is_handler = isinstance(binding, ast.ExceptHandler)
            self._own[binding if is_handler else statement_of(binding)].append(binding)
            for node, _ in ancestors(binding):
                if isinstance(node, ast.stmt) and node not in self._inside:
                    self._binders[id(block_of(node))].append(node)
                self._inside[node].append(binding)
        for statements in self._binders.values():
            statements.sort(key=start)

    def at(self, use: ast.AST) -> Reach:
        statement = statement_of(use)
        reach = self.before(statement)
        if isinstance(statement, ast.While):
            reach = reach | self._carried(statement)
        # A walrus, or an earlier item of the same `with`.
        earlier = frozenset(
            binding
            for binding in self._own.get(statement, ())
            if isinstance(parent(binding), ast.NamedExpr | ast.withitem)
            and end(binding) <= start(use)
        )
        return Reach(reach.bindings | earlier, False) if earlier else reach

    def before(self, statement: ast.stmt) -> Reach:
        if statement not in self._before:
            reach = self._through(block_of(statement), start(statement))
            self._before[statement] = reach.after(self._into(statement)) if reach.is_open else reach
        return self._before[statement]

    def _into(self, statement: ast.stmt) -> Reach:
        """What reaches the start of the block that holds this statement."""
        above = parent(statement)
        if above is self._scope.node:
            return Reach(frozenset(self._parameters), False) if self._parameters else _OPEN
        holder = statement_of(above)
        in_body = above is holder and block_of(statement) is getattr(holder, "body", None)
        if above in self._own and (in_body or above is not holder):
            return Reach(frozenset(self._own[above]), False)
        outside = self.before(holder)
        if isinstance(holder, LoopStatement) and in_body:
            return outside | self._carried(holder)
        if in_body or isinstance(holder, ast.If):
            return outside
        return outside | self._any_in(holder, start(statement))

    def _through(self, block: list[ast.stmt], limit: Position = (1 << 30, 0)) -> Reach:
        statements = self._binders.get(id(block), [])
        count = bisect_left(statements, limit, key=start)
        # Back to a statement that settles it, and then forwards, so that each is passed once.
        first = count
        while first and statements[first - 1] not in self._after:
            first -= 1
            if not self._effect(statements[first]).is_open:
                self._after[statements[first]] = self._effect(statements[first])
                first += 1
        reach = self._after[statements[first - 1]] if first else _OPEN
        for statement in statements[first:count]:
            reach = self._after[statement] = self._effect(statement).after(reach)
        return reach

    def _leaving(self, block: list[ast.stmt]) -> Reach:
        return _UNREACHABLE if block and isinstance(block[-1], Jump) else self._through(block)

    def _effect(self, statement: ast.stmt) -> Reach:
        if statement not in self._effects:
            self._effects[statement] = self._new_effect(statement)
        return self._effects[statement]

    def _new_effect(self, statement: ast.stmt) -> Reach:
        own = self._own.get(statement, [])
        header = Reach(frozenset(own), False) if own else _OPEN
        if isinstance(statement, ast.If):
            return (self._leaving(statement.body) | self._leaving(statement.orelse)).after(header)
        if isinstance(statement, ast.With | ast.AsyncWith):
            return self._through(statement.body).after(header)
        if isinstance(statement, LoopStatement):
            passes = self._carried(statement) | header | _OPEN
            return passes | self._through(statement.orelse)
        if isinstance(statement, ast.Try):
            reach = self._leaving(statement.orelse).after(self._leaving(statement.body))
            for handler in statement.handlers:
                reach |= self._leaving(handler.body).after(self._any_in(statement) | _OPEN)
            return self._through(statement.finalbody).after(reach)
        if isinstance(statement, ast.Delete):
            return Reach(frozenset(own), True)
        is_simple = own == self._inside[statement]
        return header if is_simple else self._any_in(statement) | _OPEN

    def _carried(self, loop: LoopStatement) -> Reach:
        """What one pass of the loop may leave behind."""
        if loop not in self._inside:
            return _UNREACHABLE
        found = self._through(loop.body).bindings
        for jump in self._scope.body.exits:
            if isinstance(jump, ast.Break | ast.Continue) and loops_around(jump)[:1] == [loop]:
                found |= self._any_in(loop, start(jump)).bindings
        return Reach(found, False)

    def _any_in(self, node: ast.AST, limit: Position = (1 << 30, 0)) -> Reach:
        return Reach(frozenset(b for b in self._inside.get(node, ()) if start(b) < limit), False)


def _variable(scope: Scope, name: str) -> _Variable:
    variables: dict[str, _Variable] = scope.__dict__.setdefault("variables", {})
    if name not in variables:
        variables[name] = _Variable(scope, name)
    return variables[name]


def all_bindings(owner: Scope, name: str) -> list[ast.AST]:
    """Every binding of a scope's variable, through `global` and `nonlocal` too."""
    return [*owner.body.bindings.get(name, ()), *foreign_bindings(owner, name)]


def foreign_bindings(owner: Scope, name: str) -> list[ast.AST]:
    keyword = "nonlocal" if owner.outer else "global"
    return [
        binding
        for scope in owner.module.scopes_mentioning(keyword)
        if name in scope.body.outer_names and scope.owner_of(name) is owner
        for binding in scope.body.bindings.get(name, ())
    ]


def all_loads(owner: Scope, name: str) -> list[ast.Name]:
    if not owner.body.children:
        return owner.body.loads.get(name, [])
    return [
        load
        for scope in owner.module.scopes_mentioning(name)
        if name in scope.body.loads and scope.owner_of(name) is owner
        for load in scope.body.loads[name]
    ]


def reaching(use: ast.Name) -> Reach:
    found: Reach | None = use.__dict__.get("reach")
    if found is None:
        found = use.__dict__["reach"] = _reaching(use)
    return found


def _reaching(use: ast.Name) -> Reach:
    if target := comprehension_binding(use):
        return Reach(frozenset([target]), False)
    scope = scope_of(use)
    owner = scope.owner_of(use.id)
    own = scope.body.bindings.get(use.id, ())
    # The parameters come first, so this asks whether nothing else binds the name here.
    if not own or isinstance(own[-1], ast.arg) or isinstance(scope.node, ast.Lambda):
        return _anywhere(owner, use.id)
    local = _variable(scope, use.id).at(use)
    if owner is not scope:
        return local.after(_anywhere(owner, use.id))
    if local.is_open and scope.is_class:
        return local.after(Reach(frozenset(all_bindings(scope.module.scope, use.id)), False))
    foreign = foreign_bindings(owner, use.id)
    return Reach(local.bindings.union(foreign), local.is_open) if foreign else local


def _anywhere(owner: Scope, name: str) -> Reach:
    """What a use sees if its place makes no difference."""
    known: dict[str, Reach] = owner.__dict__.setdefault("reaches", {})
    if name not in known:
        bindings = frozenset(all_bindings(owner, name))
        known[name] = Reach(bindings, not bindings)
    return known[name]


def reaching_before(statement: ast.stmt, name: str) -> Reach:
    """The bindings in the statement's own scope that hold just before it."""
    return _variable(scope_of(statement), name).before(statement)


def sole_binding(use: ast.AST) -> ast.AST | None:
    bindings = reaching(use).bindings if isinstance(use, ast.Name) else frozenset()
    return next(iter(bindings)) if len(bindings) == 1 else None


def bound_name(binding: ast.AST) -> str:
    if isinstance(binding, ast.alias):
        return binding.asname or binding.name.partition(".")[0]
    fields = binding.__dict__
    return str(fields.get("id") or fields.get("arg") or fields["name"])


def loads_of(binding: ast.AST) -> list[ast.Name]:
    """The uses that a binding reaches, in its module."""
    name, scope = bound_name(binding), scope_of(binding)
    if comprehension_binding(binding):
        whole = statement_of(binding)
        loads = [load for load in names_in(whole) if is_load(load)]
        return [load for load in loads if comprehension_binding(load) is binding]
    owner = scope.owner_of(name)
    users: dict[str, dict[ast.AST, list[ast.Name]]] = owner.__dict__.setdefault("users", {})
    if name not in users:
        users[name] = defaultdict(list)
        for load in all_loads(owner, name):
            for source in reaching(load).bindings:
                users[name][source].append(load)
    return users[name].get(binding, [])
