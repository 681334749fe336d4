"""A builder that makes a file name of its argument in Python can be given that name instead.

    def load(name):                                     def load(name):
        return tf.read_file(os.path.join(DIR, name))        return tf.read_file(name)

The caller then feeds `os.path.join(DIR, name)`.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import ancestors, call_taking, dotted, names_in
from tfhoist.catalog.model import Kind
from tfhoist.planning.placeholders.feed import Lift


def lift_for(program: Program, given: ast.expr) -> Lift | None:
    """For `load(name)`, where `load` reads `os.path.join(folder, name)` and has no other caller."""
    site = call_taking(given)
    callees = list(program.calls.callees(site)) if site else []
    if len(callees) != 1 or not dotted(given):
        return None
    callee, parameter = callees[0], callees[0].parameter_for(given)
    loads = loads_of(parameter) if parameter else []
    is_near = callee.function.module is scope_of(given).module
    if len(loads) != 1 or not is_near or not _has_one_reference(program, callee.function):
        return None
    computed: ast.AST = loads[0]
    for _, above in ancestors(loads[0]):
        if isinstance(above, ast.keyword | ast.Attribute):
            continue
        is_text = isinstance(above, ast.expr) and program.values.is_only(above, {Kind.STR})
        if not is_text and not isinstance(above, ast.Tuple):
            break
        computed = above if is_text else computed
    if computed is loads[0] or not isinstance(computed, ast.expr):
        return None
    if scope_of(computed) is not callee.function or not program.invariance.is_pure(computed):
        return None
    spelled: dict[ast.Name, ast.expr] = {}
    for name in names_in(computed):
        binding = sole_binding(name)
        if isinstance(binding, ast.arg) and (argument := callee.argument_for(binding)):
            if not (dotted(argument) or isinstance(argument, ast.Constant)):
                return None
            spelled[name] = argument
        elif scope_of(name).owner_of(name.id).outer or scope_of(given).owner_of(name.id).outer:
            return None
    return Lift(computed, loads[0].id, spelled)


def _has_one_reference(program: Program, function: Scope) -> bool:
    try:
        return len(program.complete.references(function)) == 1
    except Incomplete:
        return False
