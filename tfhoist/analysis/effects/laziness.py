"""Build-once guards: code that runs only until what it makes has been kept.

if self.op is None:          # a guard: the branch fills what the test found missing
    self.op = tf.square(w)
if done:                     # no guard: what follows runs again and again until then
    break
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache

from tfhoist.analysis import limits
from tfhoist.analysis.effects.call_graph import CallGraph
from tfhoist.analysis.effects.freshness import Freshness
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.effects.set_up import SetUp
from tfhoist.analysis.syntax.guards import Branch, branches_around, default_of, detects_change
from tfhoist.analysis.syntax.kept_values import (
    Filling,
    Lack,
    lacks,
    mangled,
    read_by,
    stores_by_place,
)
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    Jump,
    ancestors,
    assigned_value,
    dominates,
    dotted,
    end,
    is_within,
    literal,
    loops_around,
    parent,
    start,
    statement_of,
)
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog.model import NUMBERS, Kind

_MISS = re.compile(r"(Key|Attribute|Name|Index)Error")


class Laziness:
    def __init__(
        self,
        values: ValueAnalysis,
        classes: Classes,
        calls: Calls,
        call_graph: CallGraph,
        running: Running,
        set_up: SetUp,
        freshness: Freshness,
    ) -> None:
        self._values = values
        self._classes = classes
        self._calls = calls
        self._call_graph = call_graph
        self._running = running
        self._set_up = set_up
        self._freshness = freshness
        self._stores_in = cache(stores_by_place)
        self._is_filled_by = cache(self._fills_in_call)

    def is_built_once(self, node: ast.AST, stop: ast.AST | None = None) -> bool:
        """Whether such a guard stands between the node and `stop`."""
        for _, above in ancestors(node, stop):
            if isinstance(above, ast.ExceptHandler) and self._fills_after_miss(above):
                return True
        return any(
            self._closes(branch.test, branch.outcome, branch, node)
            for branch in branches_around(node, stop)
            if not branch.lasts_until_exit
        )

    def new_key(self, node: ast.AST) -> ast.expr | None:
        """The key of a cache around the node, if it is a new object each time."""
        for branch in branches_around(node, None):
            for lack in lacks(branch.test, branch.outcome):
                if lack.key and self._stores_for(lack, branch) and self._freshness.is_new(lack.key):
                    return lack.key
        return None

    def broken_guards(self, node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
        """What defeats the tests around the node that were meant to have it built once."""
        if key := self.new_key(node):
            yield key, "this key is a new object each time, so it is never found"
        for branch in branches_around(node, None):
            for lack in lacks(branch.test, branch.outcome):
                if _is_mangled_away(branch.test):
                    yield branch.test, "Python renames `__` attributes, so this never finds it"
                elif self._stores_for(lack, branch) and (reset := self._reset(lack, branch)):
                    yield reset, "this forgets what was built, just before the test for it"

    def _fills_after_miss(self, handler: ast.ExceptHandler) -> bool:
        if not handler.type or not _MISS.search(ast.unparse(handler.type)):
            return False
        places = self._stores_in(scope_of(handler)).values()
        return any(is_within(store, handler) for stores in places for store in stores)

    def _closes(self, test: ast.expr, outcome: bool, branch: Branch, node: ast.AST) -> bool:
        """Whether the branch makes this part of its test come out the other way, for good."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return self._closes(test.operand, not outcome, branch, node)
        if not isinstance(test, ast.BoolOp):
            return any(self._is_met(lack, branch, node) for lack in lacks(test, outcome))
        still_open = [part for part in test.values if not self._closes(part, outcome, branch, node)]
        if len(still_open) == len(test.values):
            return False
        needs_every_part = outcome is isinstance(test.op, ast.And)
        return needs_every_part or all(self._is_idle_switch(part, outcome) for part in still_open)

    def _is_idle_switch(self, part: ast.expr, outcome: bool) -> bool:
        """Whether a way round the cache is not taken: `or rebuild`, `use_cache and`."""
        switch, enters_if = part, outcome
        if isinstance(part, ast.UnaryOp) and isinstance(part.op, ast.Not):
            switch, enters_if = part.operand, not outcome
        parameter = sole_binding(switch)
        if not isinstance(parameter, ast.arg) or default_of(switch) is ...:
            # A condition on using what was kept is taken to hold.
            return not outcome
        given = [call.argument_for(parameter) for call in self._calls.callers(scope_of(parameter))]
        settings = [literal(node) if node else default_of(switch) for node in given or [None]]
        return all(not outcome if s is ... else bool(s) is not enters_if for s in settings)

    def _stores_for(self, lack: Lack, branch: Branch) -> list[ast.AST]:
        """The stores by which the branch gives its test what it lacked."""
        stores = self._stores_in(scope_of(branch.test)).get(lack.place, ())
        return [
            store
            for store in stores
            if branch.holds(store) or (_is_flag(store) and branch.is_followed_by(store))
            if self._fills(store, lack.filling)
        ]

    def _is_met(self, lack: Lack, branch: Branch, node: ast.AST) -> bool:
        scope = scope_of(branch.test)
        is_local = lack.place.isidentifier() and scope.owner_of(lack.place) is scope
        filling = [s for s in self._stores_for(lack, branch) if not _is_set_at_times(s, node)]
        if not filling and (is_local and scope.is_function):
            return False
        if not filling:
            calls = filter(branch.holds, scope.body.operations)
            is_filled = self._is_filled_in(calls, lack._replace(key=None), limits.GUARD_CALLS)
            return is_filled and not self._is_defeated(lack, branch)
        if self._is_defeated(lack, branch):
            return False
        loops = loops_around(branch.test)
        others = [
            store
            for store in self._stores_in(scope)[lack.place]
            if not branch.holds(store) and store not in filling
            if (not loops or is_within(store, loops[0])) and not self._is_also_guarded(store, lack)
        ]
        runs = any(map(branch.holds, self._running.sites.get(scope, ())))
        if is_local and (loops or scope.is_function):
            # `op = cache.get(key)` may miss again, but a flag such as `done` is no guard at all.
            is_sound = all(self._reads_cache(store, branch) for store in others)
            return is_sound and not (runs and detects_change(branch.test))
        if not runs:
            return True
        # What is built and run in one branch is an event, unless nothing opens the guard again.
        elsewhere = self._classes.stores_named(scope.module, lack.place.rpartition(".")[2])
        reopens = "." in lack.place and any(
            scope_of(store) is not scope and not self._set_up.includes(store) for store in elsewhere
        )
        is_module_level = not loops and not scope.is_function
        return not (reopens or detects_change(branch.test) or (others and not is_module_level))

    def _fills(self, store: ast.AST, filling: Filling) -> bool:
        if filling is Filling.ANYTHING or isinstance(store, ast.Call):
            return True
        value = assigned_value(store)
        constant = literal(value)
        if filling is Filling.NOT_NONE:
            return constant is not None
        if constant is not ...:
            return bool(constant) is (filling is Filling.TRUE)
        if filling is Filling.FALSE:
            return False
        # `done = step >= limit` and `state, done = env.step()` may be false again and again.
        computed = {*NUMBERS, Kind.DATA} if value else {*NUMBERS, Kind.DATA, Kind.UNKNOWN}
        is_counted = isinstance(parent(store), ast.AugAssign)
        kinds = {bound.kind for bound in self._values.bound(store)}
        return is_counted or not (isinstance(value, ast.Compare) or kinds <= computed)

    def _is_defeated(self, lack: Lack, branch: Branch) -> bool:
        return bool(self._reset(lack, branch) or (lack.key and self._freshness.is_new(lack.key)))

    def _reset(self, lack: Lack, branch: Branch) -> ast.AST | None:
        """A store that empties the place each time, before the test looks at it."""
        scope, loops = scope_of(branch.test), loops_around(branch.test)
        if not loops and not scope.is_function:
            return None
        for store in self._stores_in(scope).get(lack.holder, ()):
            value = assigned_value(store)
            if value is None or not _is_empty(value) or loops_around(store) != loops:
                continue
            if lack.filling is Filling.FALSE or start(store) > start(branch.test):
                continue
            statement: ast.AST = statement_of(store)
            if isinstance(above := parent(statement), ast.If) and _is_mangled_away(above.test):
                statement = above
            if dominates(statement, branch.test):
                return store
        return None

    def _is_also_guarded(self, store: ast.AST, lack: Lack) -> bool:
        """Whether it is one more attempt to fill the same place, under a test of its own."""
        if isinstance(store, ast.arg) or not self._fills(store, lack.filling):
            return False
        return any(lack in lacks(b.test, b.outcome) for b in branches_around(store, None))

    def _reads_cache(self, store: ast.AST, branch: Branch) -> bool:
        """Whether it is looked up in what the branch fills."""
        value = assigned_value(store)
        return value is not None and any(
            self._stores_for(lack, branch) and not self._is_defeated(lack, branch)
            for lack in read_by(value)
            if not lack.place.isidentifier()
        )

    def _is_filled_in(self, calls: Iterable[ast.AST], lack: Lack, depth: int) -> bool:
        return depth > 0 and any(
            self._is_filled_by(function, lack, depth)
            for call in calls
            if not lack.place.isidentifier() or scope_of(call).module.mentions("global")
            for function in self._call_graph.called(call)
            if function.name != "__init__"
        )

    def _fills_in_call(self, function: Scope, lack: Lack, depth: int) -> bool:
        name = lack.place.rpartition(".")[2]
        for place, stores in self._stores_in(function).items():
            is_shared = not place.isidentifier() or place in function.body.outer_names
            is_same = is_shared and place.rpartition(".")[2] == name
            if not is_same:
                continue
            # `is_epoch_end = False`, and further down `is_epoch_end = True`, leaves it open.
            last = max(stores, key=start)
            counted = [last] if _is_flag(last) else stores
            if any(self._fills(store, lack.filling) for store in counted):
                return True
        return self._is_filled_in(function.body.operations, lack, depth - 1)


def _is_flag(store: ast.AST) -> bool:
    return isinstance(literal(assigned_value(store)), bool)


def _is_set_at_times(store: ast.AST, node: ast.AST) -> bool:
    """Whether a flag waits for something more than the node does: `if loss < 1: done = True`."""
    statement = statement_of(store)
    holder = parent(statement)
    if not _is_flag(store) or not isinstance(holder, ast.If) or is_within(node, holder):
        return False
    if not holder.orelse:
        return end(node) < start(holder)
    other = holder.orelse if statement in holder.body else holder.body
    parts = [part for each in other for part in ast.walk(each)]
    return not any(isinstance(part, Jump) or dotted(part) == dotted(store) for part in parts)


def _is_empty(value: ast.expr) -> bool:
    match value:
        case ast.Dict(keys=[]) | ast.List(elts=[]):
            return True
        case ast.Call(func=ast.Name(id="dict" | "list" | "set"), args=[], keywords=[]):
            return True
    return not literal(value)


def _is_mangled_away(test: ast.expr) -> bool:
    """`not hasattr(self, "__op")`, where the class then sets `self.__op`."""
    match test:
        case ast.UnaryOp(
            operand=ast.Call(func=ast.Name(id="hasattr"), args=[_, ast.Constant(value=str(name))])
        ):
            return mangled(name, test) != name and name in scope_of(test).body.attributes
    return False
