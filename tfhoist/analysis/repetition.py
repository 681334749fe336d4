"""Which code runs a session, and what makes it run again on a graph that lives on."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from tfhoist.analysis.calls import in_source_order
from tfhoist.analysis.dependence import depends_on_pass, is_short
from tfhoist.analysis.guards import omitted_before, runs_once_in
from tfhoist.analysis.laziness import is_cached
from tfhoist.analysis.results import looks_like_run
from tfhoist.analysis.runs import Run
from tfhoist.analysis.scopes import Module, Scope, code_of, opened_by, scope_of
from tfhoist.analysis.tree import (
    Function,
    Loop,
    ancestors,
    argument,
    arguments,
    last_name,
    loops_around,
    parent,
    receiver,
)
from tfhoist.catalog.members import METHODS
from tfhoist.catalog.model import Effect, Kind

if TYPE_CHECKING:
    from tfhoist.analysis.program import Program

_RUNNING = {s.name.partition(".")[2] for s in METHODS if s.effect is Effect.RUN} - {"__call__"}
_RUNNING |= {"get_value", "set_value", "batch_get_value", "batch_set_value"}
_SESSION_CALLS = frozenset({"run", "eval", "save", "restore", "load", "partial_run"})
_OPENING_SESSIONS = (
    *("Session", "InteractiveSession", "MonitoredSession", "MonitoredTrainingSession"),
    *("SingularMonitoredSession", "managed_session", "get_session"),
)
_KERAS = re.compile(
    r"import.*keras|keras.*import|keras\.(models|backend|Model|Sequential|applications)"
)
_TEST_CLASS = re.compile(r"TestCase|Test$|Benchmark$")
_MAKING_CALLABLES = ("function", "make_callable")


def _calls_to(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\.\s*(?:{'|'.join(sorted(names))})\s*\(")


_MAY_RUN = _calls_to({*_SESSION_CALLS, "make_callable"})
_MAY_RUN_KERAS = _calls_to({*_RUNNING, *_MAKING_CALLABLES})


@dataclass(frozen=True)
class Cause:
    """Why a place runs again: a loop, or else an entry point, and the calls from there to it."""

    loop: Loop | None
    entry: Scope | None = None
    calls: tuple[ast.expr, ...] = ()


@dataclass(frozen=True)
class Subject:
    """The runs that use some ops, and the objects that those are built on."""

    runs: tuple[Run, ...] = ()
    inputs: tuple[ast.expr, ...] = ()
    is_eager: bool = False
    """It is a trace, which repeats in any loop and belongs to no graph."""
    omitted: tuple[ast.arg, ...] = ()
    """The ops are built only in calls that leave these parameters None."""


class Repetition:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._causes: dict[tuple[object, ...], Cause | None] = {}
        self._ways: dict[tuple[str, ...], dict[Scope, list[ast.AST]]] = {}

    @cached_property
    def running(self) -> dict[Scope, list[ast.AST]]:
        """For each scope that runs a session, the runs and the calls that lead to one."""
        return self._program.calls.leading_to(self._all_runs())

    def _all_runs(self) -> Iterator[ast.AST]:
        program = self._program
        modules = list(program.project.modules.values())
        with_keras = [
            m for m in modules if "keras" in m.source.text and _KERAS.search(m.source.text)
        ]
        # Keras's methods have common names, so they are looked for only where a model can get to.
        near_keras = {
            other for module in with_keras for other in program.project.dependants(module)
        }
        for module in modules:
            has_keras = module in near_keras or (bool(with_keras) and module.mentions("model"))
            for scope in module.scopes_matching(_MAY_RUN_KERAS if has_keras else _MAY_RUN):
                if self.is_test(scope):
                    continue
                calls = self._candidates(scope, _RUNNING if has_keras else _SESSION_CALLS)
                yield from (
                    call for call in calls if _is_plainly_run(call) or program.runs.at(call)
                )

    def _candidates(self, scope: Scope, names: Iterable[str]) -> Iterator[ast.AST]:
        attributes = scope.body.attributes
        for name in sorted(attributes.keys() & names):
            calls = (
                call for node in attributes[name] if isinstance(call := parent(node), ast.Call)
            )
            yield from (call for call in calls if last_name(call.func) == name)
        for name in _MAKING_CALLABLES:
            for made in map(parent, attributes.get(name, ())):
                if Kind.CALLABLE in self._program.values.kinds(made):
                    yield from map(parent, self._program.calls.carriers([made]))

    def running_in(self, module: Module) -> list[Scope]:
        return self._running_by_module.get(module, [])

    @cached_property
    def _running_by_module(self) -> dict[Module, list[Scope]]:
        found = defaultdict(list)
        for scope in self.running:
            found[scope.module].append(scope)
        return found

    def is_running(self, function: Scope) -> bool:
        return function in self.running

    def runs_within(self, node: ast.AST) -> bool:
        return node in self._around_runs

    def runs_in(self, around: Loop | Scope) -> list[ast.AST]:
        """The runs, and the calls that lead to one, in a loop or a scope."""
        return self.running[around] if isinstance(around, Scope) else self._around_runs[around]

    @cached_property
    def _around_runs(self) -> dict[ast.AST, list[ast.AST]]:
        found: dict[ast.AST, list[ast.AST]] = {}
        for site in (site for sites in self.running.values() for site in sites):
            for node, _ in ancestors(site):
                found.setdefault(node, []).append(site)
        return found

    def level(self, node: ast.AST) -> Loop | None:
        """The innermost loop around a node that runs a session."""
        return next(filter(self.runs_within, loops_around(node)), None)

    def may_repeat(self, scope: Scope) -> bool:
        """A cheap test that comes before any look at what a running scope builds."""
        return any(map(loops_around, self.running[scope])) or self.is_called_again(scope)

    def is_called_again(self, scope: Scope) -> bool:
        """Whether a running function is called again and again while one of its sessions lives."""
        if not self.is_called_in_loop(scope):
            return False
        runs = [run for site in self.running[scope] if (run := self._program.runs.at(site))]
        # What only its callees run may be any session.
        subjects = [
            Subject((run,))
            for run in {run.session and code_of(run.session): run for run in runs}.values()
        ] or [Subject()]
        return any(self.cause_of_calls(scope, subject) for subject in subjects)

    def is_called_in_loop(self, scope: Scope) -> bool:
        return scope in self._in_loops

    @cached_property
    def _in_loops(self) -> set[Scope]:
        """The running functions that a loop or an entry point may reach."""
        describe, callers = self._program.entry_points.describe, self._program.calls.callers
        callees = defaultdict(list)
        found = set()
        for function in filter(lambda scope: scope.is_function, self.running):
            sites = [call.site for call in callers(function)]
            if describe(function) or any(map(loops_around, sites)):
                found.add(function)
            for site in sites:
                callees[scope_of(site)].append(function)
        pending = list(found)
        for function in pending:
            fresh = set(callees[function]) - found
            found |= fresh
            pending += fresh
        return found

    def cause(self, node: ast.AST, subject: Subject) -> Cause | None:
        loops, is_open = self.loops_on_one_graph(node, subject)
        for loop in loops:
            if self.repeats(node, loop, subject):
                return Cause(loop)
        return self.cause_of_calls(scope_of(node), subject) if is_open else None

    def loops_on_one_graph(self, node: ast.AST, subject: Subject) -> tuple[list[Loop], bool]:
        """The loops around a node, innermost first, up to one that starts afresh or builds once.

        The flag says that nothing of the kind stands between the node and its scope.
        """
        found: list[Loop] = []
        for loop in loops_around(node):
            if self._program.laziness.is_built_once(node, loop) or self._renews_graph(
                node, loop, subject
            ):
                return found, False
            found.append(loop)
        scope = scope_of(node)
        return found, scope.is_function and not (
            self._program.laziness.is_built_once(node)
            or self._renews_graph(node, scope.node, subject)
        )

    def repeats(self, node: ast.AST, loop: Loop, subject: Subject) -> bool:
        if not (subject.is_eager or self.runs_within(loop)):
            return False
        if is_short(loop) or runs_once_in(node, loop) or self.is_test(scope_of(loop)):
            return False
        # One op for each Variable is a walk over the model, not a repetition.
        return not any(depends_on_pass(given, loop) for given in subject.inputs)

    def is_test(self, scope: Scope) -> bool:
        """A unit test goes through a list of cases, and its graph ends with it."""
        for outer in scope.enclosing():
            if outer.is_class:
                lineage = self._program.classes.lineage(outer)
                bases = [base for cls in lineage for base in getattr(cls.node, "bases", ())]
                if any(_TEST_CLASS.search(last_name(base)) for base in bases):
                    return True
        module = scope.module
        is_named = re.match(r"test_.*|.*_test$", module.source.path.stem)
        return bool(is_named) and any(map(module.mentions, ("pytest", "unittest", "TestCase")))

    def cause_of_calls(self, function: Scope, subject: Subject) -> Cause | None:
        key = (function, subject.runs, subject.is_eager, subject.omitted)
        if key not in self._causes:
            self._causes[key] = None
            if function.is_function and not is_cached(function):
                self._causes[key] = self._cause_of_calls(function, subject)
        return self._causes[key]

    def _cause_of_calls(self, function: Scope, subject: Subject) -> Cause | None:
        for call in in_source_order(self._program.calls.callers(function)):
            given = filter(None, map(call.argument_for, subject.omitted))
            if any(self._program.values.kinds(node) != {Kind.NONE} for node in given):
                continue
            inputs, omitted = tuple(self._objects_given(call.site)), omitted_before(call.site)
            if cause := self.cause(call.site, replace(subject, inputs=inputs, omitted=omitted)):
                return replace(cause, calls=(*cause.calls, call.site))
        is_entry = not subject.omitted and self._program.entry_points.describe(function)
        return Cause(None, function) if is_entry else None

    def _objects_given(self, site: ast.expr) -> Iterator[ast.expr]:
        values = self._program.values
        given = [receiver(site), *arguments(site)] if isinstance(site, ast.Call) else []
        for node in filter(None, given):
            is_owner = node is receiver(site)
            if is_owner or values.leaf_kinds(node) & {Kind.VARIABLE, Kind.MODEL, Kind.LAYER}:
                yield node

    def makes_graph(self, function: Scope) -> bool:
        ways = self._leading("Graph", "reset_default_graph"), self._leading("clear_session")
        return any(function in leading for leading in ways)

    def is_on_own_graph(self, node: ast.AST) -> bool:
        """Whether the node builds on a graph that its own function has just made."""
        scope = scope_of(node)
        if "Graph" not in scope.body.attributes:
            return False
        return any(
            origin is not None and scope_of(origin) is scope for origin in self._graphs_around(node)
        )

    def _graphs_around(self, node: ast.AST) -> list[ast.AST | None]:
        """Where the graph of the nearest `with` that sets one was made."""
        values = self._program.values
        for _, above in ancestors(node):
            for item in reversed(getattr(above, "items", ())):
                graph: ast.expr | None = item.context_expr
                if isinstance(graph, ast.Call) and last_name(graph.func) == "Session":
                    graph = argument(graph, 1, "graph")
                found = (
                    [v.origin for v in values.of(graph) if v.kind is Kind.GRAPH] if graph else []
                )
                if found:
                    return found
        return []

    def _renews_graph(self, node: ast.AST, around: ast.AST, subject: Subject) -> bool:
        """Whether each pass of a loop, or each call of a function, has a graph of its own."""
        if _leads(self._leading("clear_session"), around):
            return True
        if subject.is_eager or not _leads(self._leading("Graph", "reset_default_graph"), around):
            return False
        leading_to = self._program.calls.leading_to
        if _leads(leading_to(filter(None, self._graphs_around(node))), around):
            return True
        if sessions := list(self._sessions(subject.runs)):
            return _leads(leading_to(sessions), around)
        is_keras = all(run.is_keras for run in subject.runs)
        return is_keras or _leads(self._leading(*_OPENING_SESSIONS), around)

    def _leading(self, *names: str) -> dict[Scope, list[ast.AST]]:
        """The places that lead to a call of one of these names."""
        if names not in self._ways:
            pattern = re.compile(rf"(?:{'|'.join(names)})\(")
            modules = self._program.project.modules.values()
            self._ways[names] = self._program.calls.leading_to(
                parent(node)
                for module in modules
                if any(name in module.source.text for name in names)
                for scope in module.scopes_matching(pattern)
                for name in names
                for node in (*scope.body.attributes.get(name, ()), *scope.body.loads.get(name, ()))
                if not self.is_test(scope)
            )
        return self._ways[names]

    def _sessions(self, runs: Iterable[Run]) -> Iterator[ast.AST]:
        """Where the sessions of these runs were made."""
        for run in runs:
            around = (above for _, above in ancestors(run.call))
            items = [item.context_expr for a in around for item in getattr(a, "items", ())]
            for node in [run.session] if run.session else items:
                for value in self._program.values.of(node):
                    if value.kind is Kind.SESSION and value.origin:
                        yield value.origin


def _is_plainly_run(node: ast.AST) -> bool:
    """Most runs show by their spelling, which spares finding out where each session came from."""
    if not isinstance(node, ast.Call):
        return False
    is_saver = last_name(node.func) in ("save", "restore") and len(node.args) > 1
    return looks_like_run(node) or (is_saver and last_name(node.args[0]) in ("sess", "session"))


def _leads(ways: dict[Scope, list[ast.AST]], around: ast.AST) -> bool:
    """Whether one of the ways starts in a function, or in the passes of a loop."""
    if isinstance(around, Function):
        return opened_by(around) in ways
    return any(around in loops_around(site) for site in ways.get(scope_of(around), ()))
