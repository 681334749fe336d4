"""The scopes and loops that run a session, by themselves or through the functions they call."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from tfhoist.analysis.effects.runs import Runs
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.scopes import Module, Scope
from tfhoist.analysis.syntax.tree import Loop, ancestors, last_name, loops_around, parent
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import looks_like_run
from tfhoist.analysis.values.unit_tests import is_test
from tfhoist.catalog.members import METHODS
from tfhoist.catalog.model import Effect, Kind

_RUNNING = {s.name.partition(".")[2] for s in METHODS if s.effect is Effect.RUN} - {"__call__"}
_RUNNING |= {"get_value", "set_value", "batch_get_value", "batch_set_value"}
_SESSION_CALLS = frozenset({"run", "eval", "save", "restore", "load", "partial_run"})
RUNNING_METHODS = _RUNNING | _SESSION_CALLS

_KERAS = re.compile(
    r"import.*keras|keras.*import|keras\.(models|backend|Model|Sequential|applications)"
)

_MAKING_CALLABLES = ("function", "make_callable")


def _calls_to(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\.\s*(?:{'|'.join(sorted(names))})\s*\(")


_MAY_RUN = _calls_to({*_SESSION_CALLS, "make_callable"})

_MAY_RUN_KERAS = _calls_to({*_RUNNING, *_MAKING_CALLABLES})


class Running:
    def __init__(
        self,
        project: Project,
        values: ValueAnalysis,
        classes: Classes,
        calls: Calls,
        runs: Runs,
    ) -> None:
        self._project = project
        self._values = values
        self._classes = classes
        self._calls = calls
        self._runs = runs

    @cached_property
    def sites(self) -> dict[Scope, list[ast.AST]]:
        """For each scope that runs a session, the runs and the calls that lead to one."""
        return self._calls.leading_to(self._all_runs())

    def _all_runs(self) -> Iterator[ast.AST]:
        modules = list(self._project.modules.values())
        with_keras = [
            m for m in modules if "keras" in m.source.text and _KERAS.search(m.source.text)
        ]
        # Keras's methods have common names, so they are looked for only where a model can get to.
        near_keras = {other for module in with_keras for other in self._project.dependants(module)}
        for module in modules:
            has_keras = module in near_keras or (bool(with_keras) and module.mentions("model"))
            for scope in module.scopes_matching(_MAY_RUN_KERAS if has_keras else _MAY_RUN):
                if is_test(self._classes, scope):
                    continue
                calls = self._candidates(scope, _RUNNING if has_keras else _SESSION_CALLS)
                yield from filter(self.is_run, calls)

    def is_run(self, node: ast.AST) -> bool:
        return _is_plainly_run(node) or self._runs.at(node) is not None

    def _candidates(self, scope: Scope, names: Iterable[str]) -> Iterator[ast.AST]:
        attributes = scope.body.attributes
        for name in sorted(attributes.keys() & names):
            calls = (
                call for node in attributes[name] if isinstance(call := parent(node), ast.Call)
            )
            yield from (call for call in calls if last_name(call.func) == name)
        for name in _MAKING_CALLABLES:
            for made in map(parent, attributes.get(name, ())):
                if Kind.CALLABLE in self._values.kinds(made):
                    yield from map(parent, self._calls.carriers([made]))

    def running_in(self, module: Module) -> list[Scope]:
        return self._running_by_module.get(module, [])

    @cached_property
    def _running_by_module(self) -> dict[Module, list[Scope]]:
        found = defaultdict(list)
        for scope in self.sites:
            found[scope.module].append(scope)
        return found

    def is_running(self, function: Scope) -> bool:
        return function in self.sites

    def runs_within(self, node: ast.AST) -> bool:
        return node in self._around_runs

    def runs_in(self, around: Loop | Scope) -> list[ast.AST]:
        """The runs, and the calls that lead to one, in a loop or a scope."""
        if isinstance(around, Scope):
            return self.sites.get(around, [])
        return self._around_runs.get(around, [])

    @cached_property
    def _around_runs(self) -> dict[ast.AST, list[ast.AST]]:
        found: dict[ast.AST, list[ast.AST]] = {}
        for site in (site for sites in self.sites.values() for site in sites):
            for node, _ in ancestors(site):
                found.setdefault(node, []).append(site)
        return found

    def level(self, node: ast.AST) -> Loop | None:
        """The innermost loop around a node that runs a session."""
        return next(filter(self.runs_within, loops_around(node)), None)


def _is_plainly_run(node: ast.AST) -> bool:
    """Most runs show by their spelling, which spares finding out where each session came from."""
    if not isinstance(node, ast.Call):
        return False
    is_saver = last_name(node.func) in ("save", "restore") and len(node.args) > 1
    return looks_like_run(node) or (is_saver and last_name(node.args[0]) in ("sess", "session"))
