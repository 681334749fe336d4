"""Run the rules that are selected."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope
from tfhoist.errors import FileError
from tfhoist.rules.reference import RULES
from tfhoist.rules.rule import Fault, Rule, Search, is_silenced

_Finder = Callable[[Search], Iterable[Fault]]
# Each failure costs a new analysis, so a rule that fails this often is given up.
_MAX_FAILURES = 8


class SearchResult(NamedTuple):
    program: Program
    faults: list[Fault]
    """Those in the modules that were asked for, and perhaps some in the modules around them."""
    errors: list[FileError]


def find_faults(
    analyse: Callable[[], Program], modules: list[Module], wants: Callable[[str, str | None], bool]
) -> SearchResult:
    """An error may leave answers half done, so the search starts again on a new analysis."""
    rules = python_rules()
    wanted = {rule.name for rule in rules if modules and wants(rule.name, rule.formerly)}
    finders = dict.fromkeys(rule.find for rule in rules if wanted & {rule.name, rule.formerly})
    failed: dict[_Finder, list[Scope | Module]] = {find: [] for find in finders}
    errors: list[FileError] = []
    while True:
        program = analyse()
        faults: list[Fault] = []
        for find, scopes in failed.items():
            search = Search(program, modules, rules, wanted.__contains__, scopes)
            try:
                faults += find(search)
            except Exception as error:
                if search.visited and len(scopes) < _MAX_FAILURES:
                    scopes.append(search.visited[-1])
                    errors.append(_failure(scopes[-1], error))
                else:
                    del failed[find]
                    errors.append(_failure(modules[0], error))
                break
        else:
            return SearchResult(program, _reported(faults, rules, wanted), errors)


def python_rules() -> list[Rule]:
    names = [page.name for page in RULES if not page.name.startswith("java-")]
    return [import_module(f"tfhoist.rules.{name.replace('-', '_')}").RULE for name in names]


def _reported(faults: list[Fault], rules: list[Rule], wanted: set[str]) -> list[Fault]:
    """Where a rule and the one that it was split from find the same, the newer one reports it."""
    formerly = {rule.name: rule.formerly for rule in rules}
    moved = {(formerly[f.rule], node) for f in faults for node in (f.node, *f.covers)}
    reported = []
    for fault in faults:
        names = filter(None, (fault.rule, formerly[fault.rule]))
        is_quiet = any(is_silenced(name, [fault.node, *fault.covers]) for name in names)
        if fault.rule in wanted and (fault.rule, fault.node) not in moved and not is_quiet:
            reported.append(replace(fault, formerly=formerly[fault.rule]))
    return reported


def _failure(place: Scope | Module, error: Exception) -> FileError:
    scope = place.scope if isinstance(place, Module) else place
    if os.environ.get("TFHOIST_DEBUG"):
        traceback.print_exc()
    where = f"`{scope.qualified_name}`" if scope.is_function else "this file"
    return FileError(
        scope.module.source.path,
        f"tfhoist failed on {where} ({type(error).__name__}: {error}), so findings may be missing "
        "there. Please report this; TFHOIST_DEBUG=1 shows the traceback",
    )
