"""The way from a value to the runs that fetch it, and to wherever else it goes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfhoist.analysis import limits
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.effects.runs import Run, Runs
from tfhoist.analysis.syntax.reaching import loads_of, reaching, sole_binding
from tfhoist.analysis.syntax.scopes import comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    Display,
    Loop,
    call_taking,
    is_load,
    is_within,
    last_name,
    parent,
    receiver,
    start,
    statement_of,
)
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.catalog.model import CONTAINERS

_PARTS = frozenset({"op", "initializer", "indices", "values", "dense_shape"})
_DESCRIPTIONS = frozenset({"shape", "get_shape", "dtype", "graph", "output_types", "output_shapes"})
_REPACKING = frozenset({"list", "tuple", "dict", "zip", "enumerate", "reversed"})
ADDING = frozenset({"append", "extend", "insert", "update", "add"})


@dataclass
class Uses:
    """Where some values end up."""

    runs: dict[Run, list[ast.AST]] = field(default_factory=dict)
    """With the expressions that carry the values into each."""
    described: list[ast.AST] = field(default_factory=list)
    """Reads of a static shape or dtype."""
    escapes: list[ast.AST] = field(default_factory=list)
    carried: list[ast.AST] = field(default_factory=list)
    """Reads that may see a value from an earlier pass."""

    def __bool__(self) -> bool:
        return bool(self.runs or self.described or self.escapes)


class UseTracker:
    def __init__(self, values: ValueAnalysis, calls: Calls, runs: Runs, running: Running) -> None:
        self._values = values
        self._calls = calls
        self._runs = runs
        self._running = running

    def fetching(self, node: ast.AST) -> Run | None:
        """The run of which this very expression is the fetch."""
        above = parent(node)
        call = parent(above) if isinstance(above, ast.Attribute | ast.keyword) else above
        run = self._runs.at(call) or self._wrapped(call)
        return run if run and run.fetches is node else None

    def _wrapped(self, call: ast.AST) -> Run | None:
        callees = self._calls.callees(call) if isinstance(call, ast.Call) else frozenset()
        if len(callees) != 1 or not isinstance(call, ast.Call):
            return None
        (callee,) = callees
        sites = self._running.sites.get(callee.function, ())
        inner = self._runs.at(sites[0]) if len(sites) == 1 and not callee.partial else None
        if not inner or not inner.fetches or not inner.feed or callee.function.body.yields:
            return None
        fetches, feed = sole_binding(inner.fetches), sole_binding(inner.feed)
        if not isinstance(fetches, ast.arg) or not isinstance(feed, ast.arg):
            return None
        if len(loads_of(fetches)) != 1 or len(loads_of(feed)) != 1:
            return None
        positional = callee.function.positional[callee.skipped :]
        position = positional.index(feed) if feed in positional else len(call.args)
        given = callee.argument_for(fetches)
        return Run(call, given, None, position, feed_keyword=feed.arg, is_wrapped=True)

    def is_fetched(self, node: ast.AST) -> bool:
        return bool(self.of([node], None).runs)

    def is_fetched_whole(self, node: ast.AST, depth: int = limits.FETCHED_RETURNS) -> bool:
        """Whether a session fetches this very value, here or in a caller, and not a part of it."""
        above = parent(node)
        targets = above.targets if isinstance(above, ast.Assign) else []
        is_unpacked = any(isinstance(target, ast.Tuple | ast.List) for target in targets)
        if is_unpacked or isinstance(above, ast.Subscript | ast.For | ast.comprehension):
            return False
        uses = self.of([node], None)
        if any(run.is_wrapped or last_name(run.call.func) in ("run", "eval") for run in uses.runs):
            return True
        for escape in uses.escapes:
            call = call_taking(escape)
            if call and last_name(call.func) == "gradients" and call.args[:1] == [escape]:
                return True
        scope = scope_of(node)
        if depth == 0 or not any(escape in scope.body.results for escape in uses.escapes):
            return False
        # A helper may work on tensors for one caller, and on arrays for another.
        calls = self._calls.callers(scope)
        return bool(calls) and all(self.is_fetched_whole(call.site, depth - 1) for call in calls)

    def of(self, sources: list[ast.AST], lifetime: ast.AST | None) -> Uses:
        """Follow values within their scope. One that a container keeps beyond the lifetime, a
        loop or a function, escapes."""
        found = Uses()
        seen = set(sources)
        pending = list(reversed(sources))
        while pending:
            node = pending.pop()
            if isinstance(lifetime, Loop) and _may_be_stale(node, lifetime):
                found.carried.append(node)
            for following in self._next(node, lifetime, found):
                if scope_of(following) is not scope_of(node):
                    found.escapes.append(following)
                elif following not in seen:
                    seen.add(following)
                    pending.append(following)
        return found

    def _next(self, node: ast.AST, lifetime: ast.AST | None, found: Uses) -> Iterator[ast.AST]:
        above = parent(node)
        call = call_taking(node)
        if run := self.fetching(node):
            found.runs.setdefault(run, []).append(node)
        elif isinstance(above, ast.Attribute) and above.attr in _DESCRIPTIONS:
            found.described.append(above)
        elif _is_inert(node, above):
            return
        elif self._repacks(node, above):
            yield above
        elif isinstance(above, ast.Attribute) and above.attr in _PARTS | {"items"}:
            yield parent(above) if receiver(parent(above)) is node else above
        elif isinstance(above, ast.Assign | ast.For | ast.comprehension):
            for target in above.targets if isinstance(above, ast.Assign) else [above.target]:
                yield from self._stored(target, lifetime, found)
        elif isinstance(above, ast.AugAssign) and self._values.is_only(above.target, CONTAINERS):
            yield from self._kept_in(above.target, lifetime, found)
        elif call and isinstance(call.func, ast.Name) and call.func.id in _REPACKING:
            yield call
        elif call and (holder := receiver(call)) and last_name(call.func) in ADDING:
            yield from self._kept_in(holder, lifetime, found)
        else:
            found.escapes.append(node)

    def _repacks(self, node: ast.AST, above: ast.AST) -> bool:
        if isinstance(above, ast.Subscript):
            return above.value is node and not self._values.is_tensor(node)
        if isinstance(above, ast.BinOp):
            return self._values.is_only(above, CONTAINERS)
        return isinstance(above, Display | Comprehension | ast.Starred | ast.IfExp)

    def _stored(self, target: ast.expr, lifetime: ast.AST | None, found: Uses) -> Iterator[ast.AST]:
        if isinstance(target, ast.Tuple | ast.List):
            for part in target.elts:
                yield from self._stored(part, lifetime, found)
        elif isinstance(target, ast.Subscript):
            yield from self._kept_in(target.value, lifetime, found)
        elif reads := self._calls.reads_of(target):
            yield from reads
        elif not isinstance(target, ast.Name):
            found.escapes.append(target)

    def _kept_in(self, holder: ast.expr, lifetime: ast.AST | None, found: Uses) -> list[ast.AST]:
        bindings = reaching(holder).bindings if isinstance(holder, ast.Name) else frozenset()
        is_short_lived = bindings and all(
            not isinstance(binding, ast.arg) and (not lifetime or is_within(binding, lifetime))
            for binding in bindings
        )
        if not is_short_lived:
            found.escapes.append(holder)
            return []
        return [use for binding in bindings for use in self._calls.uses(binding)]


def _may_be_stale(node: ast.AST, loop: Loop) -> bool:
    if not isinstance(node, ast.Name) or comprehension_binding(node):
        return False
    bindings, is_open = reaching(node)
    is_late = any(
        start(binding) > start(node) or (statement_of(binding) is statement_of(node))
        for binding in bindings
    )
    return is_open or is_late or not all(is_within(binding, loop) for binding in bindings)


def _is_inert(node: ast.AST, above: ast.AST) -> bool:
    """Whether the use does not depend on which op the value is."""
    match above:
        case ast.Expr() | ast.Delete() | ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            return True
        case ast.Dict():
            return node in above.keys
        case ast.Subscript():
            return not is_load(above)
        case ast.Attribute():
            return above.attr in ADDING
        case ast.AugAssign():
            return False
    return isinstance(above, ast.Call) and last_name(above.func) == "len"
