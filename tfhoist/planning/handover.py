"""Build a function's op before its only caller's loop, and pass it in.

    def save(sess, path):                    def save(sess, path, saver):
        tf.train.Saver().save(sess, path)        saver.save(sess, path)

    for epoch in range(epochs):              saver = tf.train.Saver(max_to_keep=None)
        save(sess, path)                     for epoch in range(epochs):
                                                 save(sess, path, saver)

The signature changes, so the function has to belong to a script that nothing imports.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import comprehension_binding, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    LoopStatement,
    dotted,
    has_unpacking,
    is_load,
    names_in,
    parent,
)
from tfhoist.analysis.values.value import Call
from tfhoist.planning.legality.harmless_early import hazard
from tfhoist.planning.legality.invariant import Inputs


@dataclass
class Handover:
    site: ast.Call
    position: int
    """Where the new parameter and its argument go."""
    spelled: dict[ast.Name, ast.expr]
    """The caller's argument for each parameter that the ops read."""
    spent: dict[ast.arg, ast.expr]
    """The parameters that nothing else reads, with their arguments."""


def only_call(region: Region) -> tuple[Call, LoopStatement] | None:
    """The function's one call, and the outermost loop that repeats it."""
    program, function, node = region.program, region.scope, region.scope.node
    if not isinstance(node, ast.FunctionDef) or function.outer is not function.module.scope:
        return None
    is_plain = function.parameters == node.args.args and not function.body.yields
    is_script = program.project.dependants(function.module) == [function.module]
    if not is_plain or not is_script or program.complete.gap(function):
        return None
    calls = program.complete.callers(function)
    if len(calls) != 1 or len(program.complete.references(function)) != 1:
        return None
    call, caller = calls[0], scope_of(calls[0].site)
    loops, is_open = program.repetition.loops_on_one_graph(call.site, region.subject)
    if not loops or not isinstance(loops[-1], LoopStatement) or is_elif(loops[-1]):
        return None
    is_run = any(not scope_of(way).outer for way in program.complete.ways_to(call.site))
    is_repeated = is_open and program.repetition.cause_of_calls(caller, region.subject)
    if not is_run or is_repeated or caller.is_class or caller is function:
        return None
    return call, loops[-1]


def handover(
    region: Region, inputs: Inputs, call: Call, loop: LoopStatement, extent: Extent
) -> Handover | None:
    site, function = call.site, region.scope
    if not isinstance(site, ast.Call) or has_unpacking(site):
        return None
    position = min(len(function.parameters) - len(function.defaults), len(site.args))
    if inputs.feeds or region.functions or not _has_one_output(region):
        return None
    spelled = _arguments(region, call, extent)
    if spelled is None:
        return None
    parameters = {parameter for parameter in map(sole_binding, spelled) if parameter}
    steady = [*region.bindings, *parameters]
    for key in inputs.keys:
        if not key.node or region.program.invariance.variation(key.node, extent, steady):
            return None
    if not _is_harmless_early(region, site, loop, list(spelled.values())):
        return None
    spent = {
        parameter: given
        for parameter in function.parameters
        if parameter in parameters and all(map(region.unit_of, loads_of(parameter)))
        if (given := call.argument_for(parameter))
    }
    return Handover(site, position, spelled, spent)


def _has_one_output(region: Region) -> bool:
    expressions = [unit for unit in region.units if isinstance(unit, ast.expr)]
    used = [binding for binding in region.bindings if region.outside_loads(binding)]
    loads = [load for binding in used for load in region.outside_loads(binding)]
    return len(expressions) + len(used) == 1 and all(map(sole_binding, loads))


def _arguments(region: Region, call: Call, extent: Extent) -> dict[ast.Name, ast.expr] | None:
    """None if the ops read anything that the caller cannot name, or that changes in its loop."""
    invariance, caller = region.program.invariance, scope_of(call.site)
    spelled = {}
    for name in (name for unit in region.units for name in names_in(unit)):
        if not is_load(name) or region.is_internal(name) or comprehension_binding(name):
            continue
        if scope_of(name).owner_of(name.id).outer is None:
            if caller.owner_of(name.id).outer:
                return None
            continue
        binding = sole_binding(name)
        is_own = isinstance(binding, ast.arg) and scope_of(name) is region.scope
        given = call.argument_for(binding) if isinstance(binding, ast.arg) and is_own else None
        if not given or not dotted(given) or invariance.variation(given, extent):
            return None
        # A comprehension among the ops must not hide the caller's variable.
        if any(n.id in region.scope.body.list_targets for n in names_in(given)):
            return None
        spelled[name] = given
    return spelled


def _is_harmless_early(
    region: Region, site: ast.Call, loop: LoopStatement, given: list[ast.expr]
) -> bool:
    program = region.program
    if any(contexts(program, site, loop)) or hazard(Region(program, [site]), given, loop):
        return False
    if any(any(contexts(program, unit, None)) for unit in region.units):
        return False
    operands = region.operands
    if hazard(region, operands, None) or any(any(tests_before(u, None)) for u in region.units):
        return False
    # Under an option, the arguments may not suit the ops. Without any, they are always alike.
    options = [test for test in tests_before(site, loop) if not isinstance(parent(test), ast.While)]
    is_scheduled = all(any(isinstance(n, ast.Mod) for n in ast.walk(test)) for test in options)
    return is_scheduled or not operands
