"""Run the rules that are selected."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.rules.reference import RULES
from tfhoist.rules.rule import Fault, Rule, Search


def find_faults(
    program: Program, modules: list[Module], wants: Callable[[str], bool]
) -> list[Fault]:
    """The faults in these modules, and perhaps some in the modules around them."""
    search = Search(program, modules, python_rules(), wants)
    finders = dict.fromkeys(rule.find for rule in search.rules if wants(rule.name))
    return [fault for find in finders for fault in find(search) if wants(fault.rule)]


def python_rules() -> list[Rule]:
    names = [page.name for page in RULES if not page.name.startswith("java-")]
    return [import_module(f"tfhoist.rules.{name.replace('-', '_')}").RULE for name in names]
