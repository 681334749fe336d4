"""What makes code run again, on a graph that lives on."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tfhoist.analysis.components import each_reachable
from tfhoist.analysis.effects.freshness import is_cached
from tfhoist.analysis.effects.graphs import Graphs
from tfhoist.analysis.effects.laziness import Laziness
from tfhoist.analysis.effects.likely_calls import LikelyCalls
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.effects.runs import Run, Runs
from tfhoist.analysis.effects.switches import (
    Switch,
    as_given_by,
    counted_attributes,
    is_switched_off,
    missing_attributes,
    still_missing,
    switches_before,
)
from tfhoist.analysis.loops.entry_points import EntryPoints
from tfhoist.analysis.syntax.entry_names import converts_a_node
from tfhoist.analysis.syntax.guards import omitted_before, optional_parameter
from tfhoist.analysis.syntax.one_pass import runs_once_in
from tfhoist.analysis.syntax.passes import depends_on_pass, is_collected, is_short, walks_a_model
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Scope, code_of, scope_of
from tfhoist.analysis.syntax.tree import (
    Loop,
    arguments,
    is_within,
    iterations,
    last_name,
    loops_around,
    parent,
    receiver,
)
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.unit_tests import is_test
from tfhoist.analysis.values.value import Call
from tfhoist.catalog import conventions
from tfhoist.catalog.model import Kind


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
    switches: tuple[Switch, ...] = ()
    """The ops are built only where these come out right."""
    missing: tuple[str, ...] = ()
    """The ops are built only while `self` lacks these attributes."""
    owner: Scope | None = None
    """The class whose constructor builds them."""
    needs_no_run: bool = False
    """Any loop around the place counts, as when it calls a function that runs a session."""
    may_be_model: bool = False
    """They are Variables, or no run fetches them, so they may be parts of a model."""

    @property
    def conditions(self) -> tuple[object, ...]:
        return self.omitted, self.switches, self.missing


class Repetition:
    def __init__(
        self,
        values: ValueAnalysis,
        classes: Classes,
        likely: LikelyCalls,
        runs: Runs,
        running: Running,
        graphs: Graphs,
        laziness: Laziness,
        entry_points: EntryPoints,
    ) -> None:
        self._values = values
        self._classes = classes
        self._likely = likely
        self._runs = runs
        self._running = running
        self._graphs = graphs
        self._laziness = laziness
        self._entry_points = entry_points
        self._causes: dict[tuple[object, ...], Cause | None] = {}
        self._uncut: dict[tuple[Scope, Subject], Cause] = {}
        self._computing: dict[Loop, bool] = {}
        self._cuts = 0

    def may_repeat(self, scope: Scope) -> bool:
        """A cheap test that comes before any look at what a running scope builds."""
        return any(map(loops_around, self._running.runs_in(scope))) or self.is_called_again(scope)

    def is_called_again(self, scope: Scope) -> bool:
        """Whether a running function is called again and again while one of its sessions lives."""
        if not self.is_called_in_loop(scope):
            return False
        runs = [run for site in self._running.runs_in(scope) if (run := self._runs.at(site))]
        # What only its callees run may be any session.
        subjects = [
            Subject((run,))
            for run in {run.session and code_of(run.session): run for run in runs}.values()
        ] or [Subject()]
        return any(self.cause_of_calls(scope, subject) for subject in subjects)

    def is_called_in_loop(self, scope: Scope) -> bool:
        return scope in self._in_loops

    @cached_property
    def _ways_to_runs(self) -> dict[Scope, list[ast.AST]]:
        runs = (site for sites in self._running.sites.values() for site in sites)
        return self._likely.leading_to(runs)

    @cached_property
    def _in_loops(self) -> set[Scope]:
        """The running functions that a loop or an entry point may reach."""
        describe, callers = self._entry_points.describe, self._likely.callers
        callees = defaultdict(list)
        found = set()
        for function in filter(lambda scope: scope.is_function, self._ways_to_runs):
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
        cause, is_open = self._cause_in_scope(node, subject)
        return self.cause_of_calls(scope_of(node), subject) if not cause and is_open else cause

    def _cause_in_scope(self, node: ast.AST, subject: Subject) -> tuple[Cause | None, bool]:
        if is_switched_off(node):
            return None, False
        loops, is_open = self.loops_on_one_graph(node, subject)
        loop = next((loop for loop in loops if self.repeats(node, loop, subject)), None)
        is_open = is_open and not any(map(self._only_counts_up, counted_attributes(node)))
        return Cause(loop) if loop else None, is_open

    def _only_counts_up(self, counter: ast.Attribute) -> bool:
        """Whether it has each value once: only a constructor sets it, and other code adds to it."""
        stores = self._classes.stores_named(scope_of(counter).module, counter.attr)
        later = [parent(store) for store in stores if scope_of(store).name != "__init__"]
        return bool(later) and all(isinstance(getattr(s, "op", None), ast.Add) for s in later)

    def loops_on_one_graph(self, node: ast.AST, subject: Subject) -> tuple[list[Loop], bool]:
        """The loops around a node, innermost first, up to one that starts afresh or builds once.

        The flag says that nothing of the kind stands between the node and its scope.
        """
        found: list[Loop] = []
        for loop in loops_around(node):
            if self._laziness.is_built_once(node, loop) or self._graphs.is_renewed(
                node, loop, subject.runs, subject.is_eager
            ):
                return found, False
            found.append(loop)
        scope = scope_of(node)
        return found, scope.is_function and not (
            self._laziness.is_built_once(node)
            or self._graphs.is_renewed(node, scope.node, subject.runs, subject.is_eager)
        )

    def repeats(self, node: ast.AST, loop: Loop, subject: Subject) -> bool:
        if not (subject.is_eager or subject.needs_no_run or self._running.runs_within(loop)):
            return False
        if is_short(loop) or runs_once_in(node, loop) or is_test(self._classes, scope_of(loop)):
            return False
        if any(switch.is_on_once_in(loop) for switch in subject.switches):
            return False
        if walks_a_model(loop) or self._fills_a_crew(node, loop, subject.owner):
            return False
        if subject.may_be_model and self._only_sets_up(loop):
            return False
        # `for set_up in initializers: set_up(sess)` calls each of them once.
        called = getattr(node, "func", None)
        if isinstance(called, ast.Name) and any(
            sole_binding(called) is target for target, _ in iterations(loop)
        ):
            return False
        # One op for each Variable is a walk over the model, not a repetition.
        return not any(depends_on_pass(given, loop) for given in subject.inputs)

    def _only_sets_up(self, loop: Loop) -> bool:
        """Whether it builds a model out of parts that initialize their own Variables."""
        sites = self._running.runs_in(loop)
        if any(map(self._runs.at, sites)):
            return False
        # Each new object may be a whole model, which a library then trains.
        if any(Kind.CLASS in self._values.kinds(getattr(site, "func", site)) for site in sites):
            return False
        if loop not in self._computing:
            self._computing[loop] = self._computes(loop)
        return not self._computing[loop]

    def _computes(self, loop: Loop) -> bool:
        """Whether it leads to a run which does more than give Variables their values."""
        ways, entered = self._ways_to_runs, self._entered_on_ways
        first = [site for site in ways.get(scope_of(loop), ()) if is_within(site, loop)]
        below = each_reachable(first, lambda site: (s for f in entered[site] for s in ways[f]))
        runs = map(self._runs.at, filter(self._running.runs_within, below))
        return any(run and not _sets_up(run) for run in runs)

    @cached_property
    def _entered_on_ways(self) -> dict[ast.AST, list[Scope]]:
        entered: dict[ast.AST, list[Scope]] = defaultdict(list)
        for scope in self._ways_to_runs:
            if scope.is_function and not _builds_layer(scope):
                for call in self._likely.callers(scope):
                    entered[call.site].append(scope)
        return entered

    def _fills_a_crew(self, node: ast.AST, loop: Loop, owner: Scope | None) -> bool:
        """Whether the loop makes objects that all stay in use, as one for each worker does."""
        if owner is None or not isinstance(node, ast.expr) or not is_collected(node, loop):
            return False
        classes = [value.ref for value in self._values.of(node) if value.kind is Kind.INSTANCE]
        return any(owner in self._classes.lineage(cls) for cls in classes)

    def cause_of_calls(self, function: Scope, subject: Subject) -> Cause | None:
        key = (function, subject.runs, subject.is_eager, subject.conditions, subject.may_be_model)
        if key not in self._causes:
            self._causes[key] = self._cause_of_calls(function, subject, set())
        return self._causes[key]

    def _cause_of_calls(self, function: Scope, subject: Subject, seen: set[object]) -> Cause | None:
        """`seen` may cut an inner answer short. A cause that was found with no cut is kept."""
        if not function.is_function or is_cached(function):
            return None
        if (function, subject.conditions) in seen:
            self._cuts += 1
            return None
        seen.add((function, subject.conditions))
        # The inputs are those of one call, and each caller has its own.
        key, cuts = (function, replace(subject, inputs=())), self._cuts
        cause = self._uncut.get(key) or self._cause_in_callers(function, subject, seen)
        if cause and cuts == self._cuts:
            self._uncut[key] = cause
        return cause

    def _cause_in_callers(
        self, function: Scope, subject: Subject, seen: set[object]
    ) -> Cause | None:
        if converts_a_node(function):
            return None
        owner = function.owner_class if function.name == "__init__" else subject.owner
        calls = self._likely.callers(function)
        if owner:
            # A guess that leads to a constructor is too often a part of making one model.
            calls = [call for call in calls if not self._likely.is_guessed(call)]
        for call in calls:
            handed_on = self._omitted_with(call, subject.omitted)
            if handed_on is None or not all(map(self._may_be_omitted, handed_on)):
                continue
            switches = as_given_by(call, subject.switches)
            missing = still_missing(call, subject.missing)
            if switches is None or missing is None:
                continue
            outer = replace(
                subject,
                inputs=tuple(self._objects_given(call.site)),
                omitted=(*handed_on, *omitted_before(call.site)),
                switches=tuple(dict.fromkeys([*switches, *switches_before(call.site)])),
                missing=tuple(sorted({*missing, *missing_attributes(call.site)})),
                owner=owner,
                needs_no_run=subject.needs_no_run or self._running.is_running(function),
            )
            cause, is_open = self._cause_in_scope(call.site, outer)
            if cause is None and is_open:
                outer = replace(outer, switches=tuple(s for s in outer.switches if s.parameter))
                cause = self._cause_of_calls(scope_of(call.site), outer, seen)
            if cause:
                return replace(cause, calls=(*cause.calls, call.site))
        entry_points = self._entry_points
        is_entry = entry_points.is_public if subject.omitted else entry_points.describe
        return Cause(None, function) if is_entry(function) else None

    def _omitted_with(self, call: Call, omitted: tuple[ast.arg, ...]) -> list[ast.arg] | None:
        """The caller's own parameters that must be None for these to be. None if they never are."""
        handed_on = []
        for given in filter(None, map(call.argument_for, omitted)):
            if parameter := optional_parameter(given):
                handed_on.append(parameter)
            elif self._values.kinds(given) != {Kind.NONE}:
                return None
        return handed_on

    def _may_be_omitted(self, parameter: ast.arg) -> bool:
        calls = self._likely.callers(scope_of(parameter))
        return not calls or any(self._omitted_with(c, (parameter,)) is not None for c in calls)

    def _objects_given(self, site: ast.expr) -> Iterator[ast.expr]:
        if not isinstance(site, ast.Call):
            return
        if owner := receiver(site):
            yield owner
        pending = arguments(site)
        for node in pending:
            if isinstance(node, ast.List | ast.Tuple):
                pending += node.elts
            elif self._values.leaf_kinds(node) & {Kind.VARIABLE, Kind.MODEL, Kind.LAYER}:
                yield node


def _sets_up(run: Run) -> bool:
    name = last_name(getattr(run.fetches, "func", run.fetches or run.call))
    return isinstance(parent(run.call), ast.Expr) and bool(conventions.SETTING_UP.search(name))


def _builds_layer(function: Scope) -> bool:
    return function.owner_class is not None and function.name == conventions.BUILDING_METHOD
