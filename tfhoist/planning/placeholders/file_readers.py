"""The names of the files that a region reads. They are fed even if they never change.

    sess.run(tf.read_file("frame.txt"))

A session works out an op on constants once, so one such op would never see the file change.
"""

from __future__ import annotations

import ast
from collections.abc import Callable

from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import reaching, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import argument, arguments, assigned_value, parent, receiver
from tfhoist.catalog.model import Effect, Kind, Trait
from tfhoist.planning.placeholders.definitions import DEPTH, definitions
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


def names_to_feed(region: Region, changes: Callable[[ast.expr], bool]) -> list[ast.expr]:
    """For each op that reads files, one of the plain values that its name is made of."""
    program, found = region.program, []
    for node, (_, symbol) in region.builds:
        if not symbol or Trait.READS_FILES not in symbol.traits or not isinstance(node, ast.Call):
            continue
        name = argument(node, 0, symbol.parameters[0][0])
        if name is None or not _may_be_constant(program, name, DEPTH):
            continue
        parts = _parts_in_region(region, name, DEPTH)
        plain = [part for part in parts if not program.values.holds_graph_objects(part)]
        if not plain:
            raise Refusal(
                "constant-file-name",
                f"{quoted(node)} ({place_of(node, region.units[0])}) has a constant name that "
                "cannot be fed, so one op would read the file only once",
            )
        found.append(next(filter(changes, plain), plain[0]))
    return list(dict.fromkeys(found))


def _may_be_constant(program: Program, node: ast.AST, depth: int) -> bool:
    """Whether no placeholder, Variable, queue or iterator surely goes into the tensor."""
    if not depth or not isinstance(node, ast.expr) or program.values.is_data(node):
        return True
    if program.values.is_only(node, {Kind.VARIABLE}):
        return False
    symbol = program.symbols.of(node)
    if symbol and isinstance(node, ast.Call):
        # With no feed, the default of a placeholder is a constant like any other.
        is_fed = Trait.PLACEHOLDER in symbol.traits and Trait.WRAPS_VALUE not in symbol.traits
        if is_fed or symbol.effect is not Effect.PURE:
            return False
        return all(_may_be_constant(program, given, depth - 1) for given in arguments(node))
    if isinstance(node, ast.BinOp | ast.Subscript | ast.List | ast.Tuple):
        parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
        return all(_may_be_constant(program, part, depth - 1) for part in parts)
    if sources := definitions(program, node):
        return any(_may_be_constant(program, source, depth - 1) for source in sources)
    binding = sole_binding(node)
    if binding is None or isinstance(binding, ast.arg):
        # A function that runs nothing, and that no call shows, is one that a Dataset maps.
        return binding is None or program.running.is_running(scope_of(binding))
    unpacked = assigned_value(parent(binding))
    return unpacked is None or _may_be_constant(program, unpacked, depth - 1)


def _parts_in_region(region: Region, node: ast.expr, depth: int) -> list[ast.expr]:
    """The region's operands and literals that an expression, here or in a builder, is made of."""
    program = region.program
    is_here = scope_of(node) is region.scope
    if is_here and region.unit_of(node) and not region.is_internal(node):
        is_list = isinstance(node, ast.List | ast.Tuple) and node not in region.operands
        if not is_list:
            is_name = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
            return [node] if is_name or node in region.operands else []
    if isinstance(node, ast.Name):
        sources = [s for b in reaching(node).bindings for s in _given_in(region, b)]
    elif isinstance(node, ast.Call):
        owner = None if program.symbols.of(node) else receiver(node)
        sources = [*arguments(node), *([owner] if owner else [])]
    else:
        sources = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
    if not depth:
        return []
    return [part for source in sources for part in _parts_in_region(region, source, depth - 1)]


def _given_in(region: Region, binding: ast.AST) -> list[ast.expr]:
    """What a variable of the region, or of one of its builders, is given."""
    if scope_of(binding) is not region.scope and not scope_of(binding).is_function:
        return []
    if not isinstance(binding, ast.arg):
        value = assigned_value(binding)
        return [value] if value else []
    inner = [node for function in region.functions for node in function.body.operations]
    sites = [node for node in (*region.sites, *inner) if isinstance(node, ast.Call)]
    calls = [call for site in sites for call in region.program.calls.callees(site)]
    given = (call.argument_for(binding) for call in calls if call.function is scope_of(binding))
    return list(filter(None, given))
