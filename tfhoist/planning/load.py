"""Assigns of plain values that `Variable.load` does just as well, with no op at all."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    arguments,
    assigned_value,
    block_of,
    call_taking,
    dotted,
    last_name,
    loops_around,
    parent,
    receiver,
    statement_of,
)
from tfhoist.catalog.model import Kind
from tfhoist.planning.legality.harmless_early import callers_dependency, expects, own_dependency
from tfhoist.planning.placeholders.feed_dicts import between
from tfhoist.planning.plans import Plan
from tfhoist.planning.wording import quoted

_FIRST_WITH_LOAD = (1, 1)


@dataclass(eq=False)
class Load(Plan):
    """`sess.run(variable.assign(value))` becomes `variable.load(value, sess)`."""

    variable: ast.expr
    value: ast.expr
    run: Run
    clauses: list[ast.comprehension]
    statement: ast.stmt
    """The one that built the assign."""
    spent: list[ast.stmt]
    """Those that only carried it to the run, and the run's own."""

    def summary(self) -> str:
        return f"Set {quoted(self.variable)} with `load`, which adds no op"


def as_load(region: Region) -> Load | None:
    program = region.program
    sites = [site for site in region.sites if program.symbols.name(site) != "group"]
    assign = sites[0] if len(sites) == 1 else None
    if not isinstance(assign, ast.Call) or not (parts := _plain_assign(program, assign)):
        return None
    variable, value = parts
    # A constant is better served by one op, which needs no feed.
    if isinstance(value, ast.Constant) and dotted(variable) and region.level:
        return None
    if own_dependency(program, assign) or callers_dependency(program, region.scope):
        return None
    if expects(program, assign, "TypeError"):
        return None
    route = _Route(program, assign)
    run = route.follow()
    if run is None or not _only_runs(run):
        return None
    # The session has to exist already where the assign stands.
    if run.session and program.invariance.variation(
        run.session, between(program, assign, run.call)
    ):
        return None
    plan = Load(variable, value, run, route.clauses, statement_of(assign), route.spent)
    plan.needs_release = _FIRST_WITH_LOAD
    return plan


def _plain_assign(program: Program, call: ast.Call) -> tuple[ast.expr, ast.expr] | None:
    """The Variable and the value, if the source shows that they are just that."""
    action = program.actions.of(call)
    name = action.symbol.name if action and action.symbol else ""
    is_old = program.releases.of(scope_of(call).module).target < _FIRST_WITH_LOAD
    if name not in ("assign", "VARIABLE.assign") or is_old:
        return None
    is_method = name != "assign"
    variable = receiver(call) if is_method else argument(call, 0, "ref")
    value = argument(call, int(not is_method), "value")
    if not variable or not value or len(arguments(call)) != 2 - is_method:
        return None
    is_plain = program.values.is_data(value) or program.actions.is_used_as_data(value)
    is_variable = program.values.kinds(variable) == {Kind.VARIABLE}
    return (variable, value) if is_plain and is_variable else None


def _only_runs(run: Run) -> bool:
    """Whether the statement runs the ops with no feed, and uses no result."""
    extras = [a for a in arguments(run.call) if a is not run.fetches and a is not run.session]
    is_plain = last_name(run.call.func) in ("run", "eval") and not (run.is_keras or run.is_wrapped)
    is_named = run.session is None or dotted(run.session) is not None
    return is_plain and is_named and not extras and isinstance(parent(run.call), ast.Expr)


class _Route:
    """The one way from an assign to its run, through statements that follow each other."""

    def __init__(self, program: Program, assign: ast.Call) -> None:
        self._program, self._assign = program, assign
        self.clauses: list[ast.comprehension] = []
        self.spent: list[ast.stmt] = []
        """The statements on the way, apart from the assign's own."""

    def follow(self) -> Run | None:
        node: ast.AST | None = self._assign
        while node is not None:
            if run := self._program.uses.fetching(node):
                return run
            node = self._next(node)
        return None

    def _next(self, node: ast.AST) -> ast.AST | None:
        above, call = parent(node), call_taking(node)
        if isinstance(above, ast.ListComp) and above.elt is node and not self.clauses:
            self.clauses = list(above.generators)
            is_first = statement_of(node) is statement_of(self._assign)
            return above if is_first and not self._program.running.runs_within(above) else None
        if last_name(above) == "op" and isinstance(above, ast.Attribute):
            return above
        if isinstance(above, ast.Assign) and isinstance(above.targets[0], ast.Name):
            loads = loads_of(above.targets[0]) if len(above.targets) == 1 else []
            is_private = len(loads) == 1 and sole_binding(loads[0]) is not None
            return self._step(above, loads[0]) if is_private else None
        if call and len(arguments(call)) == 1 and self._program.symbols.name(call) == "group":
            return call
        is_added = call and last_name(call.func) == "append" and isinstance(parent(call), ast.Expr)
        return self._out_of_loop(call) if call and is_added and not self.clauses else None

    def _step(self, earlier: ast.AST, use: ast.Name) -> ast.Name | None:
        later = statement_of(use)
        block = block_of(later)
        self.spent.append(later)
        return use if block.index(later) and block[block.index(later) - 1] is earlier else None

    def _out_of_loop(self, append: ast.Call) -> ast.Name | None:
        """From `ops.append(op)` to the use of `ops` just after the loop."""
        holder = receiver(append)
        binding = sole_binding(holder) if holder else None
        empty = assigned_value(binding) if binding else None
        if not binding or not isinstance(empty, ast.List) or empty.elts:
            return None
        others = [load for load in loads_of(binding) if load is not holder]
        loops = [loop for loop in loops_around(append) if loop not in loops_around(binding)]
        if len(others) != 1 or not loops or self._program.running.runs_within(loops[-1]):
            return None
        if any(isinstance(n, ast.Return | ast.Raise | ast.Yield) for n in ast.walk(loops[-1])):
            return None
        if isinstance(start := parent(binding), ast.Assign):
            self.spent.append(start)
        return self._step(loops[-1], others[0])
